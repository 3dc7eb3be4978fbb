"""Alembic's entry point. `Store.open` calls it, inside a transaction that holds the schema's lock."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
