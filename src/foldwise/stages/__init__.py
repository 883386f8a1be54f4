"""The four stages. Each reads the earlier ones from one folder and writes its files to a draft."""
