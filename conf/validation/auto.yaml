folds: auto # 5; fewer for a very rare class, and 3 past 100,000 rows
repeats: auto # 2 below 1,000 rows, else 1
shuffle: true
stratify: true
assessment: auto # bootstrap; or test: a held-out set; nested: nested CV; none
test_size: 0.2
copies: auto # together or apart: where exact copies of a row may fall
stable: true # appended rows leave the earlier rows in their folds
