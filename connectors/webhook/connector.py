"""Verifies a post by Standard Webhooks or by `X-Hub-Signature-256`, and makes one event of it."""

import base64
import hashlib
import hmac
import re
import uuid

from pydantic import Field, field_validator

from orchestrator.sdk import (
    ActorSettings,
    BadSignature,
    Connector,
    ConnectorSettings,
    Delivery,
    Duration,
    Event,
    Malformed,
    Many,
    Secret,
    Webhook,
    parse_payload,
)
from orchestrator.sdk.hosted import header, verify_hmac

_HUB_SIGNATURE = "X-Hub-Signature-256"
_ID_HEADERS = ("webhook-id", "Idempotency-Key", "X-GitHub-Delivery")
_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)
_ENCODED_KEY = "whsec_"


def _key(secret: Secret) -> bytes:
    text = secret.reveal()
    if not text.startswith(_ENCODED_KEY):
        return text.encode()
    # Some senders leave the padding out.
    encoded = text.removeprefix(_ENCODED_KEY).rstrip("=")
    return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)


def _signature(secret: Secret, message_id: str, timestamp: str, body: bytes) -> bytes:
    signed = f"{message_id}.{timestamp}.".encode(errors="replace") + body
    return b"v1," + base64.b64encode(hmac.digest(_key(secret), signed, "sha256"))


class WebhookSettings(ConnectorSettings[ActorSettings]):
    webhook_secret: Many[Secret] = Field(min_length=1)
    """The secret that senders sign with. While rotating, a list: any of them is accepted."""
    tolerance: Duration = 300
    """How far a Standard Webhooks timestamp may be from the server's clock."""

    @field_validator("webhook_secret")
    @classmethod
    def _are_keys(cls, secrets: list[Secret]) -> list[Secret]:
        try:
            usable = all(_key(secret) for secret in secrets if secret.reveal())
        except ValueError:
            usable = False
        if not usable:
            raise ValueError(f"what follows {_ENCODED_KEY} is not base64; copy the whole secret again")
        return secrets


class WebhookConnector(Connector[WebhookSettings]):
    Settings = WebhookSettings
    family = ""

    def accept(self, webhook: Webhook) -> Delivery:
        if header(webhook, "webhook-signature"):
            self._verify_standard(webhook)
        elif header(webhook, _HUB_SIGNATURE):
            verify_hmac(self.settings.webhook_secret, webhook.body, webhook, _HUB_SIGNATURE, "sha256=")
        else:
            raise BadSignature(f"the post is not signed; send webhook-signature or {_HUB_SIGNATURE}")
        if not _NAME.fullmatch(webhook.name):
            raise Malformed(
                f"the path names no event; post to /webhooks/{self.id}/NAME, "
                "where NAME is letters, digits, dots, dashes and underscores"
            )
        body = webhook.body.removeprefix(b"\xef\xbb\xbf")
        parse_payload(body)
        given_id = next(filter(None, (header(webhook, name) for name in _ID_HEADERS)), "")
        key = hashlib.sha256(given_id.encode(errors="replace") or body).hexdigest()
        return Delivery(webhook.name, f"{webhook.name}/{key}", body)

    def sign(self, kind: str, body: bytes) -> Webhook:
        name = kind.removeprefix("webhook:")
        if not name:
            raise Malformed(f"connector {self.id} cannot tell an event's name from its body; give the name")
        message_id, timestamp = f"msg_{uuid.uuid4().hex}", str(int(self.host.clock()))
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": timestamp,
            "webhook-signature": _signature(
                self.settings.webhook_secret[0], message_id, timestamp, body
            ).decode(),
        }
        return Webhook(headers, body, name)

    async def events(self, delivery: Delivery, wanted: frozenset[str]) -> list[Event]:
        return [Event(f"webhook:{delivery.kind}", delivery.key, dict(delivery.payload))]

    def _verify_standard(self, webhook: Webhook) -> None:
        message_id, timestamp = header(webhook, "webhook-id"), header(webhook, "webhook-timestamp")
        if not message_id or not re.fullmatch("[0-9]{1,15}", timestamp):
            raise BadSignature("webhook-signature needs webhook-id, and webhook-timestamp in whole seconds")
        given = header(webhook, "webhook-signature").encode(errors="replace").split()
        expected = [
            _signature(each, message_id, timestamp, webhook.body) for each in self.settings.webhook_secret
        ]
        if not any(hmac.compare_digest(one, other) for one in given for other in expected):
            raise BadSignature("webhook-signature does not match; sign with the connector's `webhookSecret`")
        if (gap := abs(self.host.clock() - int(timestamp))) > self.settings.tolerance:
            raise BadSignature(
                f"webhook-timestamp is {gap:.0f}s from the server's clock, past the limit of "
                f"{self.settings.tolerance:.0f}s; sign each attempt afresh, and check both clocks"
            )
