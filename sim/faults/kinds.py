"""Every fault that a scenario can inject. A class with a `kind` in one of these modules is one."""

from typing import TYPE_CHECKING, Annotated, Union, get_args

from pydantic import Field

from enose.sim.faults import electrical, framing, physical
from enose.sim.faults.base import TimedFault

FAULTS: dict[str, type[TimedFault]] = {
    kind: member
    for module in (electrical, physical, framing)
    for member in vars(module).values()
    if isinstance(member, type) and issubclass(member, TimedFault)
    for kind in get_args(member.model_fields["kind"].annotation)
}

if TYPE_CHECKING:
    Fault = TimedFault
else:
    Fault = Annotated[Union[*FAULTS.values()], Field(discriminator="kind")]
