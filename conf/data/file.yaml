# Your own table: data=file data.path=churn.csv data.target=Churn
# A null is worked out from the table.
builtin: null
path: null
target: null
task: null # classification, regression or count
group: null
time: null
exposure: null
weight: null
by: [] # columns by which scores are broken down
positive: null
drop: []
features: [] # only these columns
types: {} # column: number, category, date or text
sheet: null
separator: null
encoding: null
header: null
skip_rows: null
decimal: null # point or comma
day_first: null
missing: [] # more spellings of a missing cell; dose:0 holds for one column
labels: [] # spellings, such as NA, that are labels
strip: [] # columns in which only the number of each cell is read, as in <0.5
