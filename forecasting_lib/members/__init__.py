"""The models that the ensemble weighs. Each is one module, and keeps the contract in `base`."""

from forecasting_lib.members.base import Member, Prediction
from forecasting_lib.members.catalog import DEFAULT_MEMBERS, job_members, make_member

__all__ = ["DEFAULT_MEMBERS", "Member", "Prediction", "job_members", "make_member"]
