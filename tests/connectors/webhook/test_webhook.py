import base64
import hmac
from dataclasses import replace

import pytest
from pydantic import ValidationError

from connectors.webhook import WebhookConnector
from orchestrator.sdk import BadSignature, ConnectorHost, Malformed, Webhook

NOW = 1_800_000_000
KEY = b"0123456789abcdef0123456789abcdef"
ENCODED = "whsec_" + base64.b64encode(KEY).decode()
BODY = b'{"issue": "acme/demo#7", "level": 3}'


def connector(*secrets, **settings):
    settings["webhookSecret"] = [{"literal": secret} for secret in secrets or (ENCODED, "plain-secret")]
    parsed = WebhookConnector.Settings.model_validate({"provider": "webhook"} | settings)
    return WebhookConnector("alerts", parsed, ConnectorHost(None, clock=lambda: NOW))


def standard(key=KEY, id="msg_1", time=NOW, body=BODY, before=""):
    digest = base64.b64encode(hmac.digest(key, f"{id}.{time}.".encode() + body, "sha256")).decode()
    headers = {"Webhook-Id": id, "Webhook-Timestamp": str(time), "Webhook-Signature": f"{before}v1,{digest}"}
    return Webhook(headers, body, "deploy")


def hub(key=b"plain-secret", body=BODY, name="deploy", **headers):
    signature = "sha256=" + hmac.digest(key, body, "sha256").hex()
    return Webhook({"x-hub-signature-256": signature, **headers}, body, name)


@pytest.mark.parametrize(
    "webhook",
    [
        standard(),
        standard(key=b"plain-secret"),
        standard(before="v1,b2xk v1a,b3RoZXI= "),
        standard(time=NOW - 300),
        hub(),
        hub(body=b"\xef\xbb\xbf" + BODY),
        connector().sign("webhook:deploy", BODY),
    ],
)
async def test_a_signed_post_is_one_event_with_the_bodys_keys(webhook):
    (event,) = await connector().events(connector().accept(webhook), frozenset())
    assert (event.name, event.fields) == ("webhook:deploy", {"issue": "acme/demo#7", "level": 3})


@pytest.mark.parametrize(
    ("webhook", "failure", "message"),
    [
        (Webhook({}, BODY, "deploy"), BadSignature, "not signed"),
        (standard(key=b"wrong"), BadSignature, "does not match"),
        (replace(standard(), body=b"{}"), BadSignature, "does not match"),
        (standard(time=NOW - 301), BadSignature, "301s from the server's clock"),
        (standard(time=NOW + 301), BadSignature, "301s from the server's clock"),
        (standard(time="soon"), BadSignature, "whole seconds"),
        (standard(id=""), BadSignature, "needs webhook-id"),
        (hub(key=b"wrong"), BadSignature, "does not match"),
        (Webhook({"X-Hub-Signature-256": "é"}, BODY, "deploy"), BadSignature, "does not match"),
        (hub(body=b"[1]"), Malformed, "JSON object"),
        (hub(body=b"{"), Malformed, "not JSON"),
        (hub(name=""), Malformed, "/webhooks/alerts/NAME"),
        (hub(name="a b"), Malformed, "/webhooks/alerts/NAME"),
    ],
)
def test_other_posts_are_refused(webhook, failure, message):
    with pytest.raises(failure, match=message):
        connector().accept(webhook)


def test_a_posts_identity_is_its_id_or_else_its_body():
    def key(webhook):
        return connector().accept(webhook).key

    assert key(standard()) == key(standard(time=NOW + 60)) != key(standard(id="msg_2"))
    assert key(hub()) == key(hub()) != key(hub(body=b"{}"))
    assert key(hub()) != key(hub(name="other"))
    assert key(hub(**{"Idempotency-Key": "1"})) != key(hub(**{"Idempotency-Key": "2"}))


def test_settings():
    assert connector(ENCODED.rstrip("="), tolerance="1h").accept(standard(time=NOW - 3600)).kind == "deploy"
    with pytest.raises(ValidationError, match="not base64"):
        connector("whsec_not base64!")
