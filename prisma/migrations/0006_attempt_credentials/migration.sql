CREATE TABLE "attempt_signers" (
    "id" TEXT NOT NULL,
    "public_key" TEXT NOT NULL,

    CONSTRAINT "attempt_signers_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "converted_credentials" (
    "attempt_id" UUID NOT NULL,
    "token" TEXT NOT NULL,
    "file_signature" TEXT NOT NULL,

    CONSTRAINT "converted_credentials_pkey" PRIMARY KEY ("attempt_id")
);

-- Attempts that are under way keep what the shared key gave them: an HMAC-SHA256 of their id. It is
-- spelt out as in RFC 2104, since pgcrypto may be neither installed nor allowed.
WITH key AS (
  SELECT CASE WHEN length(bytes) > 64 THEN sha256(bytes) ELSE bytes END || decode(repeat('00', 64), 'hex') AS padded
  FROM signing_keys, convert_to(secret, 'UTF8') AS bytes
), pads AS (
  SELECT decode(string_agg(lpad(to_hex(get_byte(padded, at) # 54), 2, '0'), '' ORDER BY at), 'hex') AS inner_pad,
         decode(string_agg(lpad(to_hex(get_byte(padded, at) # 92), 2, '0'), '' ORDER BY at), 'hex') AS outer_pad
  FROM key, generate_series(0, 63) AS at
), under_way AS (
  SELECT id FROM attempts WHERE ended_at IS NULL AND kind = 'batch'
  UNION SELECT attempt_id FROM batch_watches
)
INSERT INTO converted_credentials (attempt_id, token, file_signature)
SELECT id,
       encode(sha256(outer_pad || sha256(inner_pad || convert_to('token:' || id, 'UTF8'))), 'hex'),
       encode(sha256(outer_pad || sha256(inner_pad || convert_to('files:' || id, 'UTF8'))), 'hex')
FROM under_way, pads;

DROP TABLE "signing_keys";
