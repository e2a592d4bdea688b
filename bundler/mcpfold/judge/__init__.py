"""The last stage: gives the verdict on a page, whether it was just built or came finished."""

from .built import Judgement, judge_build
from .finished import check_file, check_source, check_text, smallest_metadata

__all__ = ["Judgement", "check_file", "check_source", "check_text", "judge_build", "smallest_metadata"]
