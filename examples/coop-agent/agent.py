"""A travel agent that keeps its HCP Co-Op log in the ledger. Alice's side of the talk is scripted.

    pip install -r requirements.txt
    LEDGER_URL=http://127.0.0.1:8470 LEDGER_TOKEN=... python agent.py SESSION
"""

import json
import os
import sys
import time
import urllib.error
import urllib.parse
import urllib.request

from hcp import HCPMixin
from hcp.topology import ContinuousShape, DiscreteShape


class LedgerAgent(HCPMixin):
    def __init__(self, url, token, session):
        self.endpoint = f"{url}/v1/coop/{urllib.parse.quote(session, safe='')}/entries"
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.last_digest = None

    def hcp_on_log(self, log_entry):
        """Sends the entry as it is. Sending it twice is safe, so an outage is simply waited out."""
        request = urllib.request.Request(self.endpoint, json.dumps(log_entry).encode(), self.headers)
        for pause in (0.5, 1, 2, 4, None):
            try:
                with urllib.request.urlopen(request, timeout=15) as response:
                    self.last_digest = json.load(response)["digest"]
                    return
            except OSError as error:
                if isinstance(error, urllib.error.HTTPError) and error.code < 500 and error.code != 429:
                    raise RuntimeError(f"the ledger refused the entry: {error.read().decode()}") from None
                if pause is None:
                    raise
                time.sleep(pause)


def answer(question, value, accepted=True):
    context = {"refId": question["id"], "rationale": question["params"]["atom"]["rationale"]}
    return {"id": question["id"], "result": {"usedProposal": accepted, "value": value, "context": context}}


def main():
    agent = LedgerAgent(os.environ["LEDGER_URL"], os.environ["LEDGER_TOKEN"], sys.argv[1])

    budget = agent.hcp_request_continuous("I need a budget before I search.", min=0, max=2000, unit="USD")
    agent.hcp_resolve(answer(budget, 600))
    budget_digest = agent.last_digest

    airport = agent.hcp_request_discrete("New York has three airports.", ["EWR", "JFK", "LGA"], value="EWR")
    agent.hcp_resolve(answer(airport, "Not Newark, my sister lives in Queens.", accepted=False))
    rejection_digest = agent.last_digest

    fields = {"seat": DiscreteShape(options=["aisle", "window"]), "bags": ContinuousShape(min=0, max=3, step=1)}
    agent.hcp_resolve(answer(agent.hcp_request_composite("Seat and bags change the fare.", fields), {"bags": 1, "seat": "aisle"}))

    agent.hcp_request_symbolic("The airline asks for a passport scan.", "image/png")
    agent.hcp_resolve(agent.hcp_wrap_chat("It is a domestic flight, so skip that."))

    upgrade = agent.hcp_offer_symbolic("An upgrade is on sale.", "text/markdown", "**Business class** for USD 90")
    agent.hcp_cancel(upgrade["id"], "It sold out.")

    hotel = agent.hcp_offer_discrete("She may need a hotel too.", ["yes", "no"], "no")
    agent.hcp_resolve({"id": hotel["id"], "error": {"code": -32002, "message": "No answer in time."}})

    # A Decision that rests on one of these answers gives its digest as evidence.
    print(json.dumps({"budget": budget_digest, "rejection": rejection_digest}))


if __name__ == "__main__":
    main()
