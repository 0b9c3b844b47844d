"""Kinds of value. A field's type says how it is heard, resolved and spoken."""

from typing import Annotated

from .code import CodeKind
from .email import EmailKind
from .kind import Context, Kind, Mention, Reading, Sure
from .language.speech import Pattern, Speech
from .matching import Directory
from .money import Money
from .name import NameKind
from .phone import PhoneKind
from .window import When

Name = Annotated[str, NameKind()]
Phone = Annotated[str, PhoneKind()]
Email = Annotated[str, EmailKind()]
Code = Annotated[str, CodeKind()]

__all__ = [
    "Code",
    "Context",
    "Directory",
    "Email",
    "Kind",
    "Mention",
    "Money",
    "Name",
    "Pattern",
    "Phone",
    "Reading",
    "Speech",
    "Sure",
    "When",
]
