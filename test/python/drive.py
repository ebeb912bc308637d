"""Reads sequences of operations, runs each on a new agent of the hcp package, and prints what every operation did."""

import json
import sys

from hcp import HCPMixin
from hcp.topology import DataShape
from pydantic import TypeAdapter

shapes = TypeAdapter(DataShape)


class Agent(HCPMixin):
    def __init__(self):
        super().__init__()
        self.entries = []
        self.hcp_register_codec("text/short", lambda value: isinstance(value, str) and len(value) < 2)

    def hcp_on_log(self, entry):
        self.entries.append(json.loads(json.dumps(entry)))

    def ask(self, kind, shape, options):
        members = dict(shape)
        topology = members.pop("type").lower()
        if topology == "composite":
            members["fields"] = {f["key"]: shapes.validate_python(f["shape"]) for f in members["fields"]}
        if members.pop("multiSelect", False):
            members["multi"] = True
        if kind == "notify":
            members["expects_result"] = False
        direction = "request" if kind == "request" else "offer"
        return getattr(self, f"hcp_{direction}_{topology}")(**members, **options)

    def run(self, name, *args):
        if name in ("request", "offer", "notify"):
            return self.ask(name, *args)
        if name == "validate":
            return self.hcp_validate(shapes.validate_python(args[0]), args[1])
        if name == "lenient":
            return self.hcp_tool_result(args[0], strict=False)
        if name == "tools":
            return self.hcp_tools(format=args[0])
        return {
            "forward": self.hcp_forward,
            "call": self.hcp_forward_tool_call,
            "resolve": self.hcp_tool_result,
            "chat": self.hcp_wrap_chat,
            "cancel": self.hcp_cancel,
            "forget": self.hcp_forget,
        }[name](*args)


def step(agent, operation):
    agent.entries = []
    try:
        outcome = {"result": agent.run(*operation)}
    except ValueError:
        outcome = {"refused": True}
    except Exception as error:
        outcome = {"crashed": type(error).__name__}
    return {**outcome, "log": agent.entries, "open": list(agent.hcp_outstanding())}


def trace(operations):
    agent = Agent()
    return [step(agent, operation) for operation in operations]


print(json.dumps([trace(operations) for operations in json.load(sys.stdin)]))
