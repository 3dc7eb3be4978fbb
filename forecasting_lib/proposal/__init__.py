"""A first job for a file that nobody has described yet, tried on that file before it is offered."""

import re
from pathlib import PurePath
from typing import Any

from forecasting_lib.config import Source, checked
from forecasting_lib.errors import DataError
from forecasting_lib.files import shown
from forecasting_lib.proposal.draft import Ask, Proposal
from forecasting_lib.proposal.structure import infer_structure
from forecasting_lib.proposal.trial import try_out
from forecasting_lib.reading.cells import naming
from forecasting_lib.reading.listing import list_files
from forecasting_lib.reading.sources import table_of

__all__ = ["Proposal", "propose"]


def propose(path: str, given: dict[str, Any], ask: Ask | None = None) -> Proposal:
    """`path` must be absolute or a URL. `given` has the user's own settings by dotted key, and they all stand."""
    stem = re.sub(r"[^A-Za-z0-9]+", "_", PurePath(shown(path)).name.partition(".")[0]).strip("_")[:100]
    proposal = Proposal({"name": stem or "forecast", "source.path": path} | given, ask)
    if shown(path) != path:
        proposal.remarks["source.path"] = "if this holds a secret, put it in a ${VARIABLE}"
    file = max(list_files(path), key=lambda file: file.size)
    try:
        with naming(file.name):
            source = checked(Source, proposal.nested["source"], "init")
            table = table_of(file, file.read(), source, proposal.named_columns, everything=True)
            if table.empty:
                raise DataError("there is a header, but no rows.")
            proposal.infer("source.sheet", table.attrs.get("sheet"))
            infer_structure(table, proposal)
        try_out(proposal)
    except DataError as error:
        if not re.search(r"\b(source|columns|validation)\.\w|`frequency|timezone", str(error)):
            raise
        raise type(error)(f"{error} With init, give a setting as --set KEY=VALUE.") from None
    return proposal
