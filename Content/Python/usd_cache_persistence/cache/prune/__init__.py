"""Deciding which entries can go, and the pins and budgets that bear on it.

`rules` and `plan` are pure: facts go in and a plan comes out. `facts` gathers those facts from a survey, and `apply`
hands a plan to a transaction.
"""
