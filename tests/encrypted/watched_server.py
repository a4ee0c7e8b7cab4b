"""`hushrec serve DIR`, which records its view and can be told to die.

All that it receives from its partner, decrypts and releases goes to DIR/../NAME.view. When
DIR/../NAME.crash names a moment, the process removes that file and kills itself there.
"""

import os
import signal
import sys
from pathlib import Path

import msgspec

from hushrec.crypto.homomorphic.bfv import Bfv
from hushrec.modes.encrypted import provider
from hushrec.modes.encrypted.partner import Partner
from hushrec.service.server import serve
from hushrec.site import chores
from hushrec.store import scrubbing
from hushrec.store.home import Home

folder = Path(sys.argv[1])
order = folder.with_suffix(".crash")


def note(kind, value):
    data = msgspec.msgpack.encode((kind, value))
    with folder.with_suffix(".view").open("ab") as file:
        file.write(len(data).to_bytes(8) + data)


def crash_if(call):
    if order.exists() and order.read_text() == call:
        order.unlink()
        os.kill(os.getpid(), signal.SIGKILL)


def after(owner, method, then):
    real = getattr(owner, method)

    def wrapped(*arguments):
        then(result := real(*arguments), *arguments[1:])
        return result

    setattr(owner, method, wrapped)


def called(_reply, _site, body):
    note("received", body)
    crash_if(msgspec.msgpack.decode(body)["encrypted 1"])


def replied(reply, call, _kind):
    note("received", msgspec.msgpack.encode(reply))
    crash_if(type(call).__name__)


after(Partner, "step", called)
after(provider.Provider, "_call", replied)
after(Bfv, "_decrypt", lambda found, shape, *_: note(shape.modulus, found.ravel().tolist()))
after(Partner, "_release", lambda halves, _: note("released", halves))
# Shorter waits, in seconds
chores._PAUSE = chores._PAUSE_AFTER_TROUBLE = provider._QUIET = 0.2
scrubbing._SETTLED = 1
serve(Home(folder))
