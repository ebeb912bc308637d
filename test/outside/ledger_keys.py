"""Follows rotations of the ledger's key from a pin, as docs/formats.md describes."""

import base64
import datetime
import sys

import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def require(holds, what):
    if not holds:
        sys.exit(f"refused: {what}")


def time_of(text):
    return datetime.datetime.fromisoformat(text.replace("Z", "+00:00"))


def name_of(key):
    """The `origin+id` by which signatures name a verifier key."""
    return "+".join(key.split("+", 2)[:2])


def check_signature(key, signature, message):
    Ed25519PublicKey.from_public_bytes(base64.b64decode(key.split("+", 2)[2])[1:]).verify(signature, message)


def without(record, *names):
    return {name: value for name, value in record.items() if name not in names}


def signers_of(statement, keys):
    """Those of the keys that made `proof` and `nextProof`, in that order. A bad signature by one of them raises."""
    signers = []
    for holder, left_out in (("proof", ["proof"]), ("nextProof", ["proof", "nextProof"])):
        proof = statement.get(holder, {})
        for key in keys:
            if name_of(key) == proof.get("verificationMethod"):
                signed = {"domain": "HACP-0.1", "payload": without(statement, *left_out), "proof": without(proof, "proofValue"), "purpose": "hacp-ledger:" + statement["type"]}
                check_signature(key, base64.urlsafe_b64decode(proof["proofValue"] + "=="), rfc8785.dumps(signed))
                signers.append(key)
    return signers


def check_step(step):
    pair = [step["from"], step["to"]]
    require((step["v"], step["type"]) == (1, "ledger-key") and step["step"] in ("handover", "end"), "a step has an unknown form")
    require(len({key.split("+")[0] for key in pair}) == 1 and len(set(map(name_of, pair))) == 2, "a step names the wrong keys")
    require(signers_of(step, pair) == pair, "a step is not signed by both of its keys")


class LedgerKeys:
    """The pin, and the keys that follow from it. `steps` may come from anyone, in any order."""

    def __init__(self, pin, steps):
        for step in steps:
            check_step(step)
        self.keys, self.ends, self.steps = [pin], {}, []
        for key in self.keys:
            own = [without(step, "proof", "nextProof") for step in steps if step["from"] == key]
            for one in own:
                require(all(one == other or (one["to"] == other["to"] and one["step"] != other["step"]) for other in own), "the rotations are forked")
                if one["to"] not in self.keys:
                    self.keys.append(one["to"])
            later = [step for step in steps if own and step["from"] == own[0]["to"]]
            self.ends[key] = next(iter([step for step in own if step["step"] == "end"] + later), None)
            self.steps += own

    def newest(self, signers, size, as_of=None):
        """The signer to go by, which must count at this size and time."""
        require(signers, "it is signed by no key that follows from the pin")
        key = max(signers, key=self.keys.index)
        end = self.ends[key]
        require(not end or (size <= end["size"] and (not as_of or time_of(as_of) <= time_of(end["asOf"]))), "it is signed by a key that had ended")
        return key

    def open_checkpoint(self, note):
        """Returns the size, the root and the newest key that signed."""
        text, lines = note.split("\n\n")
        origin, size, root = text.split("\n")
        signers = []
        for _, name, encoded in map(str.split, lines.splitlines()):
            signature = base64.b64decode(encoded)
            for key in self.keys:
                if name == origin and name_of(key) == f"{name}+{signature[:4].hex()}":
                    check_signature(key, signature[4:], f"{text}\n".encode())
                    signers.append(key)
        return int(size), base64.b64decode(root), self.newest(signers, int(size))

    def check_statement(self, statement, kind, size=None):
        """Returns the newest key that signed it."""
        require(statement["type"] == kind, f"a {kind} statement is missing")
        return self.newest(signers_of(statement, self.keys), size or statement["size"], statement["asOf"])

    def check_bundle(self, lines, size, root, signer, prefix_root):
        """Checks that the first line's steps lead from entry 0 to the signer, and are steps of this very log."""
        claimed, entries = lines[0].get("rotations", []), {line["index"]: line for line in lines if line["type"] == "entry"}
        ledger = entries[0]["body"]["record"]
        used = [ledger["verifierKey"]]
        for at, step in enumerate(claimed):
            if at % 2 == 0:
                require(step["to"] not in used, "a key comes back")
                used.append(step["to"])
            require((step["step"], step["from"], step["to"]) == (("handover", "end")[at % 2], *used[-2:]), "the rotations are out of order")
        for earlier, step in zip(claimed, claimed[1:]):
            require(earlier["size"] < step["size"] and time_of(earlier["asOf"]) <= time_of(step["asOf"]), "the rotations are out of order")
        require(used[-1] == signer and all(step["size"] < size for step in claimed), "the rotations do not lead to the key that signed")

        for step in claimed + [step for step in self.steps if step["from"] == signer]:
            last = entries.get(step["size"] - 1)
            known = root if step["size"] == size else last and prefix_root(last)
            require(not known or known == base64.b64decode(step["root"]), "a step was signed for another history")

        start = ledger.get("predecessor", {}).get("size", 0)
        logged = [line for index, line in entries.items() if line["leaf"]["kind"] == "ledger-key" and index >= start and "body" in line]
        records = [line["body"]["record"] for line in logged]
        require(records == claimed if len(entries) == size else all(record in claimed for record in records), "the log holds other rotations than the first line")
        require(all(record["size"] <= line["index"] for record, line in zip(records, logged)), "a step names a later log")
