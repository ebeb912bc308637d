"""The erasure entries of a bundle, as docs/formats.md describes them."""

ERASABLE = {"decision", "mandate", "action-envelope", "receipt", "revocation", "reservation", "outcome", "review"}


class Erasures:
    def __init__(self, lines):
        """Give it entry lines whose proofs and bodies have been checked."""
        self.named, self.closed, self.violations = set(), set(), 0
        erasures = [line for line in lines if line["leaf"]["kind"] == "erasure"]
        self.withheld = sum("body" not in line for line in erasures)
        for line in erasures:
            for decision in line["body"]["record"]["decisions"] if "body" in line else []:
                self.add(decision, line["index"])
        bodiless = {(line["index"], line["leaf"]["kind"]) for line in lines if "body" not in line}
        self.unexcused = {index for index, kind in bodiless - self.named if kind != "coop"}

    def add(self, decision, at):
        self.closed.add(decision["id"])
        self.violations += decision["violations"]
        for entry in decision["entries"]:
            if entry["index"] < at and entry["kind"] in ERASABLE:
                self.named.add((entry["index"], entry["kind"]))
