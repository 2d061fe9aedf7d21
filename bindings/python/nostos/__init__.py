"""Continuous queries in SQL, on dataframes and on live feeds."""
from nostos._engine import Engine, Query
from nostos._errors import CallbackError, DataError, Error, IoError, LimitError, PlanError, UsageError
from nostos._functions import Function
from nostos._input import Input
from nostos._rows import Rows
from nostos._sql import Plan, Table, explain, sql

__all__ = ["CallbackError", "DataError", "Engine", "Error", "Function", "Input", "IoError", "LimitError", "Plan",
           "PlanError", "Query", "Rows", "Table", "UsageError", "explain", "sql"]
