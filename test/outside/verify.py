"""Checks a bundle and a status statement as docs/formats.md describes, with none of the ledger's code.

    verify.py VERIFIER_KEY BUNDLE STATUS

It covers hashes, proofs, signatures, vouchers and their cascades, and that the cutoffs which a status names are in the
bundle. It does not judge retirements, whom a key speaks for, or what is revoked.
"""

import base64
import collections
import hashlib
import json
import sys

import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

PURPOSES = {"decision": "decision-attestation", "action-envelope": "action"}
CAUSES = {"key-compromise": "key-change"}
KEY_KINDS = {"key", "personal-key", "key-change", "key-sparing"}
HACP_TYPES = {"decision", "mandate", "action-envelope", "receipt", "revocation"}


def require(holds, what):
    if not holds:
        sys.exit(f"refused: {what}")


def sha(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def digest(data):
    return "sha256:" + base64.urlsafe_b64encode(sha(data)).decode().rstrip("=")


def check_proof(record, purpose, public_key):
    """Returns the digest of the signed bytes."""
    holder = "attestation" if record.get("type") == "decision" else "proof"
    proof = dict(record["attestation"]["proof"] if holder == "attestation" else record["proof"])
    signature = base64.urlsafe_b64decode(proof.pop("proofValue") + "==")
    payload = {name: value for name, value in record.items() if name != holder}
    signed = rfc8785.dumps({"domain": "HACP-0.1", "payload": payload, "proof": proof, "purpose": purpose})
    Ed25519PublicKey.from_public_bytes(public_key).verify(signature, signed)
    return digest(signed)


class Keys:
    """The keys in a bundle. Give it the entries in log order."""

    def __init__(self):
        self.records, self.compromised, self.spared = {}, set(), set()

    def public(self, key_id):
        return base64.urlsafe_b64decode(self.records[key_id]["publicKeyJwk"]["x"] + "=")

    def add(self, kind, record):
        key_id = record["verificationMethod"]
        if kind == "personal-key":
            self.check_voucher(record)
        if kind in ("key", "personal-key"):
            self.records[key_id] = record
        elif kind == "key-sparing":
            self.spared.add(key_id)
        elif record["change"] == "compromised":
            self.compromised.add(key_id)

    def check_voucher(self, record):
        own = {key_id for key_id, key in self.records.items() if key["controller"] == record["controller"]}
        voucher = record.get("voucher")
        if voucher is None:
            return require(not own or record.get("recovery"), "a further personal key has no voucher")
        require(voucher["verificationMethod"] in own - self.compromised, "a voucher is by no good key of the person")
        payload = {name: record[name] for name in ("verificationMethod", "controller")}
        payload["publicKeyJwk"] = {name: record["publicKeyJwk"][name] for name in ("kty", "crv", "x")}
        check_proof({**payload, "proof": voucher}, "hacp-ledger:personal-key", self.public(voucher["verificationMethod"]))

    def check_cascades(self):
        for key_id, record in self.records.items():
            if record.get("voucher", {}).get("verificationMethod") in self.compromised:
                require(key_id in self.compromised | self.spared, "a compromised key vouched for one that still stands")


def root_of(leaves):
    if len(leaves) == 1:
        return sha(b"\0", leaves[0])
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return sha(b"\1", root_of(leaves[:split]), root_of(leaves[split:]))


def root_by_proof(leaf, index, size, proof):
    if size == 1:
        require(not proof, "the proof is too long")
        return sha(b"\0", leaf)
    split, sibling = 1 << (size - 1).bit_length() - 1, base64.b64decode(proof[-1])
    if index < split:
        return sha(b"\1", root_by_proof(leaf, index, split, proof[:-1]), sibling)
    return sha(b"\1", sibling, root_by_proof(leaf, index - split, size - split, proof[:-1]))


def main(verifier_key, bundle_file, status_file):
    origin, key_id, encoded = verifier_key.split("+", 2)
    ledger_key = base64.b64decode(encoded)[1:]
    with open(bundle_file, encoding="utf-8") as file:
        *lines, statement = [json.loads(line) for line in file if line.strip()]

    text, signature_line = lines[0]["checkpoint"].split("\n\n")
    signature = base64.b64decode(signature_line.split()[2])
    Ed25519PublicKey.from_public_bytes(ledger_key).verify(signature[4:], f"{text}\n".encode())
    named, size, root = text.split("\n")
    require(named == origin and signature[:4].hex() == key_id, "the checkpoint is another log's")

    keys, links, leaves, counts = Keys(), {}, {}, collections.Counter()
    cutoffs = 0
    for line in lines[1:]:
        if line["type"] == "status":
            check_proof(line, "hacp-ledger:status", ledger_key)
            for cutoff in line.get("cutoffs", []):
                leaf = leaves.get(cutoff["index"], {})
                kind = CAUSES.get(cutoff["cause"], cutoff["cause"])
                require((leaf.get("kind"), leaf.get("recordedAt")) == (kind, cutoff["recordedAt"]), "a cutoff has no such leaf")
                cutoffs += 1
            continue
        leaf, kind = line["leaf"], line["leaf"]["kind"]
        counts[kind] += 1
        leaves[line["index"]] = leaf
        require(root_by_proof(rfc8785.dumps(leaf), line["index"], int(size), line["inclusion"]) == base64.b64decode(root), "inclusion")
        if "body" not in line:
            continue
        require(digest(rfc8785.dumps(line["body"])) == leaf["digest"], "a body does not match its leaf")
        record = line["body"]["record"]
        if kind in KEY_KINDS:
            keys.add(kind, record)
        elif kind in HACP_TYPES:
            key = keys.public(record.get("attestation", record)["proof"]["verificationMethod"])
            links[record["id"]] = (record, check_proof(record, "hacp:" + PURPOSES.get(kind, kind), key))

    keys.check_cascades()
    check_proof(statement, "hacp-ledger:bundle", ledger_key)
    require(base64.b64decode(statement["digest"]) == root_of([rfc8785.dumps(line) for line in lines]), "the lines were changed")
    require(statement["counts"] == counts and statement["checkpoint"] == lines[0]["checkpoint"], "the statement is another bundle's")

    with open(status_file, encoding="utf-8") as file:
        status = json.load(file)
    check_proof(status, "hacp-ledger:status", ledger_key)
    chain, ref = [], status["objectRef"]
    while ref:
        record, signed = links[ref]
        chain.insert(0, signed)
        ref = record.get("parentMandateRef", record.get("decisionRef"))
    require(digest(rfc8785.dumps(chain)) == status["chainDigest"], "the status is about another chain")
    print("accepted", sum(counts.values()), status["status"])
    if cutoffs:
        print(cutoffs, "cutoffs")


if __name__ == "__main__":
    main(*sys.argv[1:])
