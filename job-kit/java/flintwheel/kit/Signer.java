package flintwheel.kit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigInteger;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.Signature;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.ECParameterSpec;
import java.security.spec.ECPrivateKeySpec;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Signs with an attempt's token, as libs/events does. */
final class Signer {
  /** A badge, which is public, and a private P-256 key. */
  private static final Pattern TOKEN = Pattern.compile("fwa_([\\w-]+)\\.([0-9a-f]{64})");
  private static final String HMAC = "HmacSHA256";

  private Signer() {}

  static String sign(String token, String text) throws GeneralSecurityException {
    Matcher parts = TOKEN.matcher(token);
    if (!parts.matches()) return signWithConverted(token, text);
    AlgorithmParameters curve = AlgorithmParameters.getInstance("EC");
    curve.init(new ECGenParameterSpec("secp256r1"));
    ECPrivateKeySpec key =
        new ECPrivateKeySpec(new BigInteger(parts.group(2), 16), curve.getParameterSpec(ECParameterSpec.class));
    Signature signature = Signature.getInstance("SHA256withECDSA");
    signature.initSign(KeyFactory.getInstance("EC").generatePrivate(key));
    signature.update(text.getBytes(UTF_8));
    return parts.group(1) + "." + Base64.getUrlEncoder().withoutPadding().encodeToString(signature.sign());
  }

  /** A batch that waited for its cluster through an upgrade has such a token, and fetches this kit. */
  private static String signWithConverted(String token, String text) throws GeneralSecurityException {
    Mac mac = Mac.getInstance(HMAC);
    mac.init(new SecretKeySpec(token.getBytes(UTF_8), HMAC));
    return String.format("%064x", new BigInteger(1, mac.doFinal(text.getBytes(UTF_8))));
  }
}
