"""The base of models that read large input from elsewhere."""

from typing import Any

from pydantic import BaseModel, GetCoreSchemaHandler
from pydantic_core import CoreSchema


def _fail_fast(schema: Any) -> None:
    """Marks the collections of unlimited length in a model's own fields. Other models keep their own ways."""
    if isinstance(schema, list):
        for each in schema:
            _fail_fast(each)
    elif isinstance(schema, dict) and schema.get("type") != "model":
        if schema.get("type") in ("list", "tuple", "dict") and "max_length" not in schema:
            schema["fail_fast"] = True
        _fail_fast([value for key, value in schema.items() if key not in ("default", "metadata")])


class FailsFast(BaseModel):
    """Stops at a collection's first wrong item. Pydantic would report each one, in a kilobyte for two bytes sent."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type[BaseModel], handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        _fail_fast(handler.resolve_ref_schema(schema).get("schema"))
        return schema
