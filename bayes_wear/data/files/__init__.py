"""The steps of `bayes_wear.read`: a file's cells, the table in them, its roles and its values.

Frames here are indexed by row number in the file, so that every message can point to a row.
A step that leaves something out or merges something says so in the `notes` list it is given.
"""
