"""Values that users type, and that links and project files carry. Each is checked when it is made."""

import datetime
import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from epivane.core.errors import InputError

FIRST_DAY, LAST_DAY = datetime.date(1900, 1, 1), datetime.date(2199, 12, 31)

Day = Annotated[datetime.date, Field(ge=FIRST_DAY, le=LAST_DAY)]
Name = Annotated[str, Field(max_length=200)]
# One line, without the control characters that XML cannot hold.
Line = Annotated[str, AfterValidator(lambda text: re.sub(r"[\s\x00-\x1f\x7f-\x9f\ufffe\uffff]+", " ", text).strip())]


class Record(BaseModel):
    """Frozen. Its `repr` is the Python that makes it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(str(part)[:40] for part in fault["loc"])
            reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it must").rstrip(".")
            raise InputError(f"{place}: {reason}." if place else f"{reason}.") from None

    def __repr__(self) -> str:
        fields = type(self).model_fields
        given = {name: value for name, value in self.given.items() if value != fields[name].default}
        spelled = (
            f"{name}={str(value) if isinstance(value, datetime.date) else value!r}" for name, value in given.items()
        )
        return f"epivane.{type(self).__name__}({', '.join(spelled)})"

    @property
    def given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).model_fields}

    def changed(self, **values: Any) -> Self:
        return type(self)(**(self.given | values))
