"""How often a table in a legacy code page is read with the wrong letters.

Tables have 3 to 8 columns and 30 to 1,500 rows: numbers, a few common labels, and Faker's towns,
names and jobs. A quarter have an English header. Each has some character outside ASCII.
"""

import io
import random
from collections.abc import Iterator

from faker import Faker

from foldwise.io.decoding import find_encoding

TABLES = 200
ENGLISH = "age,sex,height,weight,city,income,price,count,region,score,year,result"
# The locale and code page, the names of columns, and sets of labels.
KINDS = {
    "German": (
        "de_DE cp1252",
        "Alter,Geschlecht,Größe,Gewicht,Stadt,Einkommen,Länge,Preis,Fläche,Höhe,Qualität,Jahr",
        "männlich weiblich,ja nein,klein mittel groß",
    ),
    "Spanish": (
        "es_ES cp1252",
        "edad,sexo,altura,peso,ciudad,ingresos,año,tamaño,precio,región,educación,área,baños",
        "hombre mujer,sí no,pequeño mediano grande",
    ),
    "French": (
        "fr_FR cp1252",
        "âge,sexe,taille,poids,ville,revenu,prix,quantité,région,durée,année,pièces,diplôme",
        "homme femme,oui non,faible moyen élevé,marié célibataire,cœur poumon,bœuf porc",
    ),
    "English with signs": (
        "en_GB cp1252",
        "age,sex,town,income,price (£),cost €,temp (°C),area m²,dose (µg),mother’s age,year",
        "yes no,10–20 21–30,£10 £20,café pub,12° 15°",
    ),
    "Polish": (
        "pl_PL cp1250",
        "wiek,płeć,wzrost,waga,miasto,dochód,długość,cena,ilość,zawód,wynik,piętro,sprzedaż,rok",
        "kobieta mężczyzna,tak nie,mały średni duży,wieś miasto,zdał oblał,niski wysoki",
    ),
    "Czech": (
        "cs_CZ cp1250",
        "věk,pohlaví,výška,váha,město,příjem,délka,cena,počet,kraj,vzdělání,výsledek,rok",
        "žena muž,ano ne,malý střední velký",
    ),
    "Hungarian": (
        "hu_HU cp1250",
        "életkor,nem,magasság,súly,város,jövedelem,hossz,ár,megye,eredmény,hőmérséklet,év",
        "nő férfi,igen nem,kicsi közepes nagy",
    ),
    "Russian": (
        "ru_RU cp1251",
        "возраст,пол,рост,вес,город,доход,длина,цена,количество,регион,результат,этаж,год",
        "муж жен,да нет,м ж,низкий средний высокий,хорошо плохо",
    ),
    "Greek": ("el_GR cp1253", "ηλικία,φύλο,ύψος,βάρος,πόλη,εισόδημα,τιμή,έτος", "ναι όχι"),
    "Simplified Chinese": (
        "zh_CN gbk",
        "年龄,性别,身高,体重,城市,收入,长度,价格,数量,省份,学历,职业,结果,面积,楼层,密度",
        "男 女,是 否,好瓜 坏瓜,高 中 低,合格 不合格",
    ),
    "Traditional Chinese": (
        "zh_TW big5",
        "年齡,性別,身高,體重,城市,收入,長度,價格,數量,地區,學歷,職業,結果,面積,樓層",
        "男 女,是 否,高 中 低,合格 不合格",
    ),
    "Japanese": (
        "ja_JP cp932",
        "年齢,性別,身長,体重,地域,収入,長さ,幅,価格,数量,学歴,職業,結果,面積,階数",
        "男 女,はい いいえ,高 中 低,合格 不合格",
    ),
    "Korean": (
        "ko_KR cp949",
        "나이,성별,키,몸무게,지역,소득,길이,너비,가격,수량,학력,직업,결과,면적,온도",
        "남 여,예 아니오,합격 불합격,상 중 하,정상 비정상",
    ),
}


def make_table(rng: random.Random, fake: Faker, names: str, labels: str) -> str:
    header = rng.sample((ENGLISH if rng.random() < 0.25 else names).split(","), rng.randint(3, 8))
    pools = []
    for _ in header:
        if (draw := rng.random()) < 0.6:
            pools.append([f"{rng.uniform(0, 99):.1f}" for _ in range(100)])
        elif draw < 0.8:
            pools.append(rng.choice(labels.split(",")).split())
        else:
            make = rng.choice([fake.city, fake.name, fake.job])
            pools.append([make().replace(",", "") for _ in range(rng.choice([3, 6, 30]))])
    rows = [map(rng.choice, pools) for _ in range(rng.choice([30, 200, 1500]))]
    return "".join(",".join(row) + "\r\n" for row in [header, *rows])


def tables(kind: str) -> Iterator[tuple[bytes, str]]:
    where, names, labels = KINDS[kind]
    (locale, page), rng, made = where.split(), random.Random(kind), 0
    fake = Faker(locale)
    fake.seed_instance(0)
    while made < TABLES:
        text = make_table(rng, fake, names, labels)
        data = text.encode(page, "replace")
        if data.decode(page) == text and not data.isascii():
            made += 1
            yield data, text


if __name__ == "__main__":
    for kind in KINDS:
        wrong = sum(
            data.decode(find_encoding(io.BytesIO(data), None, ()), "replace") != text
            for data, text in tables(kind)
        )
        print(f"{kind:20} {wrong / TABLES:6.1%}")
