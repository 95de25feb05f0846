"""The recipes of the shipped models. They are no part of the installed package."""
