"""What a vendor shows: its catalog, weighed by the stored editions and never by the live counts."""

import threading

from hushrec.data.catalog import Catalog
from hushrec.errors import NotFoundError
from hushrec.modes.tokens import editions
from hushrec.modes.tokens.counter import Counter
from hushrec.modes.tokens.model import TokenModel
from hushrec.protocols.tokens.weighing import weigh
from hushrec.site import catalog
from hushrec.site.payload import Payload
from hushrec.site.promotions import Promotions
from hushrec.site.showcase import Shown, Window, by_date
from hushrec.store.database import Database


class ShopWindow(Window):
    def __init__(self, database: Database, counter: Counter | None) -> None:
        """A vendor with a supplier has no `counter`."""
        self._database, self._counter = database, counter
        self._dressing = threading.Lock()
        self._shown = None
        self._serials: object = None
        self._parcel: Payload | None = None
        self.mask()

    @property
    def shown(self) -> Shown:
        if self._shown is None:
            raise NotFoundError("there are no items yet; run `hushrec catalog import`")
        return self._shown

    @property
    def model(self) -> TokenModel:
        model = self.shown.model
        assert isinstance(model, TokenModel)
        return model

    @property
    def catalog(self) -> Catalog:
        return self._shown.model.catalog if self._shown else Catalog(())

    def item(self, id_: str) -> str:
        """An alias gives its item's id."""
        if id_ not in (items := self.model.catalog):
            raise NotFoundError("the catalog has no such item; check the id, or add it")
        return items.fold(id_)

    def parcel(self) -> Payload:
        with self._dressing:
            self._parcel = self._parcel or Payload(self.model.parcel())
            return self._parcel

    def mask(self) -> None:
        with self._dressing:
            old = self.catalog  # its unchanged items are used again, which spares their memory
            with self._database.reading() as tx:
                stored = catalog.shown(tx)
                items = Catalog(old[i.id] if i.id in old and old[i.id] == i else i for i in stored)
            if len(items):
                if self._counter:
                    self._counter.add(items.ids)
                self._dress(items, self._shown and self.model)

    def refresh(self) -> None:
        """Follow a new edition."""
        with self._dressing:
            with self._database.reading() as tx:
                serials = editions.serial(tx), editions.serials(tx)
            if self._shown and serials != self._serials:
                self._dress(self.catalog, self.model)

    def _dress(self, items: Catalog, earlier: TokenModel | None) -> None:
        with self._database.reading() as tx:
            serials = editions.serial(tx), editions.serials(tx)
            own = editions.own(tx) if self._counter else None
            published = [*([own] if own else []), *editions.of_peers(tx)]
        model = TokenModel(items, weigh(published, items), earlier)
        if self._shown and items is self.catalog:
            shown = self._shown._replace(model=model)
        else:
            shown = Shown(model, by_date(model), Promotions.of(items))
            model.recommend()  # compiles its loops here, not in a caller's request
        self._shown, self._serials, self._parcel = shown, serials, None
