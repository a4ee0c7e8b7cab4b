"""The consent mode's browser client, against a real site that has no demo."""

import json
from base64 import b64encode

import pytest
from browser.shops import HTML, rewrite
from platforms import ALL, Platform
from playwright.sync_api import Error, expect

from hushrec.ledger.merkle import Frontier, inclusion_runs, run_hash
from hushrec.modes.consent.views import USES_A_PAGE

SIGNAL = "Object.defineProperty(Navigator.prototype, 'globalPrivacyControl', {value: true})"
ALL_USES = "Array.fromAsync(visitor.uses())"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Platform(tmp_path_factory.mktemp("site"), str) as site:
        site.start()
        site.register("acme", [{"id": "p1", "title": "Tea"}, {"id": HTML, "title": HTML}])
        yield site


def visit(page, site, account="a"):
    """A bare page on another origin, in which `visitor` is open."""
    page.goto(site.url().replace("127.0.0.1", "localhost") + "/health")
    page.evaluate(
        """async ([web, options]) => {
            const { Visitor } = await import(`${web}/visitor.js`);
            Object.assign(window, { web, visitor: await Visitor.open(options) });
        }""",
        [site.url() + "/web", {"pins": json.loads(site.pins.read_text()), "account": account}],
    )
    return page


def join(page, site, customer, consents=ALL):
    ticket = site.invite("acme", customer, [HTML])
    page.evaluate("([ticket, consents]) => visitor.join(ticket, consents)", [ticket, consents])
    return page.evaluate("visitor.token")


def test_the_log_is_the_one_that_python_verifies(page, site):
    token = join(visit(page, site), site, "log")
    twin = site.visitor(token)
    for _ in range(USES_A_PAGE):
        twin.profile()
    seen = page.evaluate(ALL_USES)
    assert len(seen) > USES_A_PAGE
    assert seen == list(twin.uses())[: len(seen)]


def test_every_leaf_of_small_trees_is_proved_at_its_own_place_only(page, site):
    tree, stored, cases = Frontier(), {}, []
    for size in range(1, 18):
        stored |= tree.add(b"%d" % (size - 1))
        for index in range(size):
            hashes = (run_hash(run, stored.__getitem__) for run in inclusion_runs(index, size))
            cases.append([index, [b64encode(h).decode() for h in hashes], size, list(tree.root())])
    outcomes = visit(page, site).evaluate(
        """async (cases) => {
            const { verifyIncluded } = await import(`${web}/member/ledger.js`);
            return Promise.all(cases.map(([index, proof, size, root]) => Promise.all(
                [index, index + 1, index - 1].map((at) =>
                    verifyIncluded(`${index}`, at, proof, { size, root: Uint8Array.from(root) })
                        .catch((error) => error.name)))));
        }""",
        cases,
    )
    assert outcomes == [[case[0], "VerificationError", "VerificationError"] for case in cases]


def test_what_was_changed_or_replayed_is_refused(page, site):
    join(visit(page, site), site, "changes")
    first = page.evaluate("async () => (await visitor.recommend('acme')).signed")
    listing = "visitor.recommend('acme')"
    coupons = "visitor.profile().then((own) => visitor.coupons(own))"
    logged = "visitor.verifyLogged({...visitor.lists[0], signed: {body: 'another'}})"

    def use(**fields):
        return lambda body: body["uses"][0].update(fields)

    def checkpoint(body):
        body["checkpoint"] = body["checkpoint"].replace("\n", "\n1", 1)

    for path, change, call, refusal in [
        ("/lists", lambda body: body.update(receipt=first), listing, "another request"),
        ("/lists", lambda body: body["receipt"].update(signature="?"), listing, "damaged"),
        ("/lists", lambda body: None, logged, "another list"),
        ("/uses*", checkpoint, ALL_USES, "not signed by the pinned key"),
        ("/uses*", use(entry='{"what":"access"}'), ALL_USES, "not in the log"),
        ("/uses*", use(proof=[]), ALL_USES, "does not fit"),
        ("/uses*", use(who="someone else"), ALL_USES, "not about this member"),
        ("", lambda body: body.update(coupons=[first]), coupons, "not the coupon"),
    ]:
        rewrite(page, f"**/me{path}", change)
        with pytest.raises(Error, match=f"VerificationError: .*{refusal}"):
            page.evaluate(call)
        page.unroute_all()


def test_joining_can_be_repeated_when_its_reply_is_lost(page, site):
    visit(page, site).route("**/join", lambda route: (route.fetch(), route.abort()), times=1)
    with pytest.raises(Error, match="cannot be reached"):
        join(page, site, "lost")
    assert len(site.visitor(join(page, site, "lost")).profile().events) == 1


def test_a_token_outlasts_the_visit_only_on_the_persons_own_device(page, site):
    token = join(visit(page, site), site, "token")

    def in_a_new_tab(account="a"):
        return visit(page.context.new_page(), site, account).evaluate("visitor.token")

    assert visit(page, site).evaluate("visitor.token") == token
    assert in_a_new_tab() == ""
    page.evaluate("visitor.set({own: true})")
    assert (in_a_new_tab(), in_a_new_tab("b")) == (token, "")
    visit(page.context.new_page(), site).evaluate("visitor.forget()")
    page.evaluate("visitor.recommend('acme')")  # the first tab does not put it back
    assert in_a_new_tab() == ""


def test_one_tab_undoes_nothing_that_another_did(page, site):
    token = join(visit(page, site), site, "tabs")
    page.evaluate("visitor.recommend('acme')")
    other = visit(page.context.new_page(), site)
    other.evaluate("(token) => visitor.signIn(token)", token)
    other.evaluate("visitor.set({own: true, paused: true}), visitor.recommend('acme')")
    page.wait_for_function("Object.values(localStorage).join().includes('receipt')")
    page.evaluate("visitor.recommend('acme')")
    assert page.evaluate("visitor.add(['acme/p1'])")["skipped"] == {"paused": 1}
    later = visit(page.context.new_page(), site)
    assert later.evaluate("[visitor.token, visitor.lists.length]") == [token, 3]


def test_a_wrong_key_changes_nothing_and_a_non_profiled_list_names_nobody(page, site):
    token = join(visit(page, site), site, "plain")
    with pytest.raises(Error, match="no member has this key"):
        page.evaluate("visitor.signIn('x'.repeat(43))")
    assert page.evaluate("visitor.token") == token
    with page.expect_request("**/v1/lists") as asked:
        page.evaluate(
            "visitor.set({unprofiled: true}), visitor.recommend('acme', {basket: ['p1']})"
        )
    assert "authorization" not in asked.value.all_headers()
    assert asked.value.post_data_json["basket"] == []


def test_global_privacy_control_bars_and_withdraws_sharing(page, site):
    page.add_init_script(SIGNAL)
    with pytest.raises(Error, match="Global Privacy Control"):
        join(visit(page, site), site, "signal")
    member = site.member("acme", "signal", [HTML])
    page.evaluate("(token) => visitor.signIn(token)", member.token)
    assert [name for name, given in member.profile().consents.items() if given] == ["personal"]
    page.evaluate(
        """async () => {
            await import(`${web}/member/page.js`);
            const own = document.body.appendChild(document.createElement("hushrec-member"));
            await own.show({ visitor, company: "acme" });
        }"""
    )
    expect(page.get_by_label("earns points")).to_be_disabled()
    expect(page.get_by_role("region", name="Your history")).to_contain_text(f"acme/{HTML}")
    assert page.locator("img, b").count() == 0
