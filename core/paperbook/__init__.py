"""Paperbook. Plugins import `paperbook.api`; every other module is private."""
