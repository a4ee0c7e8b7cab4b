"""`hushrec pair`: the public file of the encrypted mode."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hushrec.cli.options import Text, check_output
from hushrec.cli.terminal import say


def pair(
    cards: Annotated[
        tuple[Path, Path], Argument(metavar="party.json party.json", help="A site's and a node's.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE")] = Path("network.json"),
    scheme: Annotated[Text, Option(metavar="S", help="bfv (default), elgamal or paillier.")] = None,
    epsilon: Annotated[float, Option(metavar="E", help="For each answer.")] = 8,
    neighbours: Annotated[int | None, Option(metavar="K", help="About.  [default: 200]")] = None,
    similarity: Annotated[
        float | None, Option(metavar="COSINE", help="Instead, all who are this near.")
    ] = None,
    ratings: Annotated[bool, Option("--ratings", help="Predict ratings too.")] = False,
    working_set: Annotated[
        int | None, Option(metavar="N", help="The most items in a profile.  [default: 4000]")
    ] = None,
    round_seconds: Annotated[
        int | None, Option(metavar="N", help="An account gets one answer in so long: a day.")
    ] = None,
) -> None:
    """Write the public file that names the encrypted mode's two servers and their terms."""
    from hushrec.crypto.homomorphic.scheme import scheme_named
    from hushrec.privacy.budget import Budget
    from hushrec.protocols.encrypted.request import MOST_MEMBERS
    from hushrec.protocols.network import Party
    from hushrec.protocols.pair import Pair, Terms
    from hushrec.store.documents import read_document, write_document

    check_output(output, *cards)
    scheme_named(scheme or "bfv")
    terms = Terms.checked(
        Budget.for_people(epsilon, MOST_MEMBERS),
        scheme=scheme,
        neighbours=neighbours,
        similarity=similarity,
        ratings=ratings,
        working_set=working_set,
        round_seconds=round_seconds,
    )
    parties = (read_document(card, Party, "a party.json from `hushrec init`") for card in cards)
    site, node = sorted(parties, key=lambda party: party.role != "site")
    write_document(output, Pair(site, node, terms), public=True)
    say(f"Wrote {output}: {terms.scheme}, with ε={epsilon:g} for each answer.")
    say("Each party checks its card and the terms in it, and puts the same file in its folder.")
