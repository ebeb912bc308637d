"""Checks a bundle and a status statement as docs/formats.md describes, with none of the ledger's code.

    verify.py VERIFIER_KEY BUNDLE STATUS [ROTATIONS]

ROTATIONS is a file of the steps that are already known, as GET /log/rotations gives them.

It covers hashes, proofs, signatures, vouchers and their cascades, and that the cutoffs which a status names are in the
bundle, and that an erasure names each missing body. It checks extension records in full, and adds up what is reserved under each total. For HACP's own records it does
not judge retirements, whom a key speaks for, or what is revoked.
"""

import base64
import collections
import decimal
import hashlib
import json
import re
import sys

import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from erasures import Erasures
from ledger_keys import LedgerKeys, require, time_of

PURPOSES = {"decision": "decision-attestation", "action-envelope": "action"}
CAUSES = {"key-compromise": "key-change"}
KEY_KINDS = {"key", "personal-key", "key-change", "key-sparing"}
HACP_TYPES = {"decision", "mandate", "action-envelope", "receipt", "revocation"}
EXTENSION_TYPES = {"reservation", "outcome", "review"}
TOTALS = ("maxTotalAmount", "maxTotalQuantity", "maxUses")

decimal.getcontext().prec = 200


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
        self.entries = collections.defaultdict(list)

    def public(self, key_id):
        return base64.urlsafe_b64decode(self.records[key_id]["publicKeyJwk"]["x"] + "=")

    def add(self, index, leaf, record):
        kind, key_id = leaf["kind"], record["verificationMethod"]
        self.entries[key_id].append((index, record))
        if kind == "personal-key":
            self.check_voucher(record)
        if kind == "key" and "voucher" in record:
            self.check_successor(record, leaf)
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
        self.check_vouched(record, "hacp-ledger:personal-key")

    def check_successor(self, record, leaf):
        old_id = record["voucher"]["verificationMethod"]
        old = self.records.get(old_id)
        require(old and "personal" not in old, "a successor's voucher is by no ordinary key")
        for name in ("controller", "audiences", "attestsFor", "activatedAt"):
            require(old.get(name) == record.get(name), f"a successor differs from the old key in {name}")
        is_active = "activatedAt" not in old or time_of(old["activatedAt"]) <= time_of(leaf["recordedAt"])
        require(is_active and not any("change" in each for _, each in self.entries[old_id]), "a key that did not stand has rotated")
        self.check_vouched(record, "hacp-ledger:successor-key")

    def check_vouched(self, record, purpose):
        voucher = record["voucher"]
        payload = {name: record[name] for name in ("verificationMethod", "controller")}
        payload["publicKeyJwk"] = {name: record["publicKeyJwk"][name] for name in ("kty", "crv", "x")}
        check_proof({**payload, "proof": voucher}, purpose, self.public(voucher["verificationMethod"]))

    def check_extension(self, index, leaf, record):
        key_id = record["proof"]["verificationMethod"]
        before = [each for at, each in self.entries[key_id] if at < index]
        require(before and record["v"] == 1 and record["type"] == leaf["kind"], "an extension record has no key, or another form")
        key, changes = before[0], [each for each in before if "change" in each]
        check_proof(record, "hacp-ledger:" + record["type"], self.public(key_id))
        signer = record["reviewer" if record["type"] == "review" else "verifier"]
        require(key["controller"] == signer, "an extension record is signed with another's key")
        for time in map(time_of, (record["proof"]["createdAt"], leaf["recordedAt"])):
            is_active = "activatedAt" not in key or time_of(key["activatedAt"]) <= time
            is_ended = any(each["change"] == "compromised" or time_of(each["effectiveAt"]) <= time for each in changes)
            require(is_active and not is_ended, "an extension record's key did not stand")

    def check_cascades(self):
        for key_id, record in self.records.items():
            if record.get("voucher", {}).get("verificationMethod") in self.compromised:
                require(key_id in self.compromised | self.spared, "a compromised key vouched for one that still stands")


def measure(name, given):
    """A limit or a share, as its currency and its value. The value is None if it cannot be read."""
    currency = None
    if name == "maxTotalAmount":
        currency, given = (given.get("currency"), given.get("value")) if isinstance(given, dict) else (None, None)
    is_plain = re.fullmatch(r"[0-9]{1,60}(\.[0-9]{1,30})?", str(given))
    return currency, decimal.Decimal(str(given)) if is_plain else None


def share_of(name, limit, envelope, outcome):
    """What a reserved envelope holds of a total, after the outcome that settles it."""
    parameters = envelope["action"]["parameters"]
    given = {"maxTotalAmount": parameters.get("amount"), "maxTotalQuantity": parameters.get("quantity"), "maxUses": 1}
    currency, share = measure(name, given[name])
    require(share is not None and currency == measure(name, limit)[0], "an action that cannot be counted is reserved")
    if outcome.get("result") == "FAILED":
        return 0
    final_currency, final = measure(name, outcome.get("amount") if name == "maxTotalAmount" else None)
    return min(share, final) if final is not None and final_currency == currency else share


def reserved_totals(links, envelopes, extensions):
    """The sum under each total, by the id of its Decision or Mandate and its name. `extensions` are in log order."""
    sums = {(ref, name): decimal.Decimal(0) for ref, (link, _) in links.items() for name in TOTALS if name in link["constraints"]}
    reservations, settled = {}, {}
    for record in extensions:
        envelope = envelopes.get(record["actionDigest"])
        if envelope is None or record["type"] == "review":
            continue
        claim = record["actionDigest"], record["verifier"]
        if record["type"] == "reservation" and claim not in reservations:
            reservations[claim] = record
            before, after = {"result": "FAILED"}, settled.get(claim, {})
        elif record["type"] == "outcome" and record["result"] != "UNKNOWN" and claim not in settled:
            settled[claim] = record
            if claim not in reservations:
                continue
            before, after = {}, record
        else:
            continue
        for link, _ in chain_of(envelope["mandateRef"], links):
            for name in link["constraints"].keys() & TOTALS:
                limit = link["constraints"][name]
                sums[link["id"], name] += share_of(name, limit, envelope, after) - share_of(name, limit, envelope, before)
                require(sums[link["id"], name] <= measure(name, limit)[1], f"reservations pass the {name} of {link['id']}")
    return sums


def chain_of(ref, links):
    """The Decision and then each Mandate, with the digest of its signed bytes."""
    chain = []
    while ref in links and len(chain) < 10:
        chain.insert(0, links[ref])
        ref = links[ref][0].get("parentMandateRef", links[ref][0].get("decisionRef"))
    return chain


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


def prefix_root(leaf, index, size, proof):
    """The root of the log as it was when this leaf was its last."""
    if size == 1:
        return sha(b"\0", leaf)
    split = 1 << (size - 1).bit_length() - 1
    if index < split:
        return prefix_root(leaf, index, split, proof[:-1])
    return sha(b"\1", base64.b64decode(proof[-1]), prefix_root(leaf, index - split, size - split, proof[:-1]))


def main(verifier_key, bundle_file, status_file, rotations_file=None):
    with open(bundle_file, encoding="utf-8") as file:
        *lines, statement = [json.loads(line) for line in file if line.strip()]
    known = []
    if rotations_file:
        with open(rotations_file, encoding="utf-8") as file:
            known = json.load(file)["rotations"]
    ledger_keys = LedgerKeys(verifier_key, known + lines[0].get("rotations", []))
    size, root, signer = ledger_keys.open_checkpoint(lines[0]["checkpoint"])

    keys, links, leaves, counts = Keys(), {}, {}, collections.Counter()
    cutoffs, envelopes, extensions = 0, {}, {}
    for line in lines[1:]:
        if line["type"] == "status":
            require(ledger_keys.check_statement(line, "status") == signer, "a status is signed by another key")
            for cutoff in line.get("cutoffs", []):
                leaf = leaves.get(cutoff["index"], {})
                kind = CAUSES.get(cutoff["cause"], cutoff["cause"])
                require((leaf.get("kind"), leaf.get("recordedAt")) == (kind, cutoff["recordedAt"]), "a cutoff has no such leaf")
                cutoffs += 1
            continue
        leaf, kind = line["leaf"], line["leaf"]["kind"]
        counts[kind] += 1
        leaves[line["index"]] = leaf
        require(root_by_proof(rfc8785.dumps(leaf), line["index"], size, line["inclusion"]) == root, "inclusion")
        if "body" not in line:
            continue
        require(digest(rfc8785.dumps(line["body"])) == leaf["digest"], "a body does not match its leaf")
        record = line["body"]["record"]
        if kind in KEY_KINDS:
            keys.add(line["index"], leaf, record)
        elif kind in HACP_TYPES:
            key = keys.public(record.get("attestation", record)["proof"]["verificationMethod"])
            signed = check_proof(record, "hacp:" + PURPOSES.get(kind, kind), key)
            if kind in ("decision", "mandate"):
                links[record["id"]] = (record, signed)
            elif kind == "action-envelope":
                envelopes[digest(rfc8785.dumps(record))] = record
        elif kind in EXTENSION_TYPES:
            keys.check_extension(line["index"], leaf, record)
            extensions[line["index"]] = record

    keys.check_cascades()
    require(ledger_keys.check_statement(statement, "bundle", size) == signer, "the bundle is signed by another key")
    ledger_keys.check_bundle(lines, size, root, signer, lambda line: prefix_root(rfc8785.dumps(line["leaf"]), line["index"], size, line["inclusion"]))
    require(base64.b64decode(statement["digest"]) == root_of([rfc8785.dumps(line) for line in lines]), "the lines were changed")
    require(statement["counts"] == counts and statement["checkpoint"] == lines[0]["checkpoint"], "the statement is another bundle's")

    erasures = Erasures([line for line in lines if line["type"] == "entry"])
    require("parties" in statement["query"] or not erasures.unexcused, "an entry has no body, and no later erasure names it")
    open_links = {ref: link for ref, link in links.items() if digest(rfc8785.dumps(link[0].get("decisionRef", ref))) not in erasures.closed}
    totals = reserved_totals(open_links, envelopes, [extensions[index] for index in sorted(extensions)])

    with open(status_file, encoding="utf-8") as file:
        status = json.load(file)
    ledger_keys.check_statement(status, "status")
    chain = [signed for _, signed in chain_of(status["objectRef"], links)]
    require(digest(rfc8785.dumps(chain)) == status["chainDigest"], "the status is about another chain")
    print("accepted", sum(counts.values()), status["status"])
    if signer != verifier_key:
        print("followed to", signer)
    if erasures.named:
        print(len(erasures.named), "erased, with", erasures.violations, "violations")
    if erasures.withheld:
        print(erasures.withheld, "erasures withheld")
    if cutoffs:
        print(cutoffs, "cutoffs")
    for (ref, name), used in totals.items():
        print(ref, name, f"{used.normalize():f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
