"""The steps of `bayes_wear.read`: a file's cells, the table in them, its roles and its values.

A step that leaves something out or merges something says so in the `notes` list it is given.
One that finds two readings raises the error that `refusal` makes, with the keywords for each.
"""
