from service.conftest import new_database  # noqa: F401
