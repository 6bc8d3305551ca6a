"""Opens what src/seal.ts has sealed. The private key never leaves the driver's JVM."""

from __future__ import annotations

import base64
import functools
import hashlib
import json
from typing import Any

from py4j.java_gateway import get_java_class

from .jvm import Jvm

TAG_BITS = 128


class Sealing:
    def __init__(self, jvm: Jvm) -> None:
        self._security = jvm.gateway.jvm.java.security
        self._crypto = jvm.gateway.jvm.javax.crypto

    @functools.cached_property
    def _keys(self) -> Any:
        generator = self._security.KeyPairGenerator.getInstance("EC")
        generator.initialize(self._security.spec.ECGenParameterSpec("secp256r1"))
        return generator.generateKeyPair()

    def public_key(self) -> str:
        # The key's own class is closed to py4j.
        form = get_java_class(self._security.spec.X509EncodedKeySpec)
        spec = self._security.KeyFactory.getInstance("EC").getKeySpec(self._keys.getPublic(), form)
        return base64.b64encode(spec.getEncoded()).decode()

    def open(self, sealed: dict[str, str]) -> dict[str, Any]:
        key, nonce, data = (base64.b64decode(sealed[part]) for part in ("key", "nonce", "data"))
        security, crypto = self._security, self._crypto
        senders = security.KeyFactory.getInstance("EC").generatePublic(security.spec.X509EncodedKeySpec(key))
        agreement = crypto.KeyAgreement.getInstance("ECDH")
        agreement.init(self._keys.getPrivate())
        agreement.doPhase(senders, True)
        shared = crypto.spec.SecretKeySpec(hashlib.sha256(agreement.generateSecret()).digest(), "AES")
        cipher = crypto.Cipher.getInstance("AES/GCM/NoPadding")
        cipher.init(crypto.Cipher.DECRYPT_MODE, shared, crypto.spec.GCMParameterSpec(TAG_BITS, nonce))
        content: dict[str, Any] = json.loads(cipher.doFinal(data))
        return content
