"""The ledger's proofs and the browser's seals against published vectors, in DIR/vectors."""

import base64
import json
from collections.abc import Iterator
from pathlib import Path

from measuring import chromium
from playwright.sync_api import sync_playwright

from hushrec.errors import VerificationError
from hushrec.ledger import merkle
from hushrec.service.app import WEB

_SEAL = """async vector => {
  const { fromHex: hex, toHex } = await import("/crypto.js"), { seal } = await import("/hpke.js");
  const [{ pt, aad }] = vector.encryptions, { subtle } = crypto;
  const pkcs8 = hex("302e020100300506032b656e04220420" + vector.skEm);
  const oneTime = {
    privateKey: await subtle.importKey("pkcs8", pkcs8, "X25519", false, ["deriveBits"]),
    publicKey: await subtle.importKey("raw", hex(vector.pkEm), "X25519", true, []),
  };
  return toHex(await seal(hex(vector.pkRm), hex(vector.info), hex(pt), { oneTime, aad: hex(aad) }));
}"""


def measure(data: Path | None, _scratch: Path) -> Iterator[tuple[str, str]]:
    for path in data.glob("vectors/rfc6962-*.json") if data else ():
        for kind in "inclusion", "consistency":
            cases = json.loads(path.read_text())[kind]
            agreed = sum(_refused(kind, case) == case["wantErr"] for case in cases)
            yield f"RFC 6962 {kind} proofs", f"{agreed} of {len(cases)} verdicts agree"
    for path in data.glob("vectors/rfc9180-a1-*.json") if data else ():
        vector = json.loads(path.read_text())
        same = _sealed(vector) == vector["enc"] + vector["encryptions"][0]["ct"]
        yield "RFC 9180 A.1, in Chromium", "the same bytes" if same else "OTHER BYTES"


def _refused(kind: str, case: dict) -> bool:
    def read(*names: str) -> list[bytes]:
        return [base64.b64decode(case[name] or "") for name in names]

    proof = [base64.b64decode(step or "") for step in case["proof"] or []]
    try:
        if kind == "inclusion":
            leaf, root = read("leafHash", "root")
            merkle.verify_inclusion(leaf, case["leafIdx"], case["treeSize"], proof, root)
        else:
            merkle.verify_consistency(case["size1"], case["size2"], proof, *read("root1", "root2"))
    except VerificationError:
        return True
    return False


def _sealed(vector: dict) -> str:
    with sync_playwright() as playwright:
        page = chromium(playwright).new_page()
        page.route("**/*.js", lambda r: r.fulfill(path=WEB / r.request.url.rpartition("/")[2]))
        page.route("**/", lambda route: route.fulfill(content_type="text/html"))
        page.goto("http://localhost/")
        return page.evaluate(_SEAL, vector)
