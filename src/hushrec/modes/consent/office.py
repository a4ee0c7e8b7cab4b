"""What every part of the consent service works with."""

from hushrec.modes.consent.invitations import Invitations
from hushrec.site.custody import Custody
from hushrec.site.member_record import PURPOSES, Purpose
from hushrec.store.database import Database
from hushrec.store.home import Home


class Office(Custody):
    def __init__(self, home: Home, database: Database) -> None:
        super().__init__(home, database)
        self.invitations = Invitations(home.keys.lasting)
        self.purposes: tuple[Purpose, ...] = (*PURPOSES, "loyalty")  # all that this site has
        if home.settings.mode == "cohorts":
            self.purposes += ("neighbours",)
