"""The answers that many members would get, without the cost of encryption.

Both servers take the protocol's own steps and add its own noise, but show each other their shares
where they would encrypt them. This is for measuring quality, and protects nobody.
"""

import time
from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.sparse import csr_array

from hushrec.crypto.homomorphic.scheme import Message, Residues
from hushrec.data.alignment import over
from hushrec.data.histories import Histories
from hushrec.models.model import Model
from hushrec.modes.encrypted.answered import AnsweredModel, Tally, public_contents
from hushrec.modes.encrypted.training import answers_for, columns_for, terms_for, upload
from hushrec.modes.mode import Settings
from hushrec.progress import track
from hushrec.protocols.encrypted import profile, request
from hushrec.protocols.encrypted.joint import NARROW, Side, Steps
from hushrec.protocols.padding import SPARE
from hushrec.protocols.pair import Terms

_ASKERS_A_BATCH = 128


class Foreseen(AnsweredModel):
    """Stands for the devices of `askers`, who are rows of `histories`."""

    def __init__(self, histories: Histories, settings: Settings, askers: Sequence[int]) -> None:
        self.terms, catalog = terms_for(histories, settings), settings.catalog_for(histories)
        super().__init__(public_contents(catalog, self.terms))
        self.columns = columns_for(histories, catalog, self.terms)
        answers = _in_the_clear(self.terms, over(histories, self.columns.items), askers)
        self.answers = dict(zip((histories.users[row] for row in askers), answers, strict=True))

    def for_user(self, user: str) -> Model:
        tally = Tally.of(self.answers[user], self.columns.items, self.catalog, self.terms)
        return self.holding(tally)

    def time_an_answer(self, members: Histories) -> float:
        """The seconds that both servers take for one real, encrypted answer among `members`."""
        rows = upload(members, self.columns.items, self.terms)
        start = time.perf_counter()
        next(answers_for(self.terms, rows, [0]))
        return time.perf_counter() - start


class _OpenSide(Side):
    """The leader's share of every profile is the profile, and the other's is zero."""

    def __init__(self, *, leads: bool) -> None:
        self.leads = leads

    def times(self, vectors: Residues, matrix: Residues, modulus: int) -> Steps[Residues]:
        whole = yield from self._opened(csr_array(vectors).toarray(), modulus)
        return np.asarray((csr_array(whole) @ matrix).toarray(), np.int32)

    def not_negative(self, values: Residues, modulus: int) -> Steps[Residues]:
        whole = yield from self._opened(values, NARROW)
        return np.asarray(whole <= NARROW // 2, np.int32) * self.public(1)

    def _opened(self, own: Residues, modulus: int) -> Steps[Residues]:
        """To the leader alone."""
        own = own.astype(np.int32)
        theirs: Message = yield [own.tobytes()]
        if not self.leads:
            return np.zeros_like(own)
        return np.asarray((own + np.frombuffer(theirs[0], np.int32).reshape(own.shape)) % modulus)


def _in_the_clear(terms: Terms, interest: csr_array, askers: Sequence[int]) -> list[Residues]:
    own = np.split(interest.data, interest.indptr[1:-1])
    entries = np.concatenate([profile.profile_of(row)[0, :-SPARE] for row in own]).astype(np.int32)
    tastes = csr_array((entries, interest.indices, interest.indptr), interest.shape)
    # The steps only index, transpose and hand on these matrices, so sparse ones will do.
    held = [cast(Residues, share) for share in (tastes, csr_array(tastes.shape, dtype=np.int32))]
    answers: list[Residues] = []
    for start in track(range(0, len(askers), _ASKERS_A_BATCH), "Answering"):
        some = askers[start : start + _ASKERS_A_BATCH]
        steps = (
            request.respond(_OpenSide(leads=leads), terms, request.Rows(share, share), some)
            for leads, share in zip((True, False), held, strict=True)
        )
        answers.extend(request.added_up(*request.run_together(*steps)))
    return answers
