package inspan;

import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Base64;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedTrustManager;

/** Trusts the server that has one public key, under whatever name. */
final class Pin extends X509ExtendedTrustManager {
  private static final String PREFIX = "sha256//";

  private final String pin;

  private Pin(String pin) {
    this.pin = pin;
  }

  static SSLContext contextFor(String pin) {
    if (!pin.startsWith(PREFIX)) {
      throw new InspanException(
          "invalid_argument", "a pin begins with sha256//; 'inspan certificate' prints it");
    }
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, new TrustManager[] {new Pin(pin)}, null);
      return context;
    } catch (GeneralSecurityException error) {
      throw new InspanException("internal", "this JVM has no TLS: " + error.getMessage());
    }
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
    try {
      byte[] hash =
          MessageDigest.getInstance("SHA-256").digest(chain[0].getPublicKey().getEncoded());
      if (!pin.equals(PREFIX + Base64.getEncoder().encodeToString(hash))) {
        throw new CertificateException("the server's public key is not the pinned one");
      }
    } catch (NoSuchAlgorithmException error) {
      throw new CertificateException(error);
    }
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket)
      throws CertificateException {
    checkServerTrusted(chain, type);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine)
      throws CertificateException {
    checkServerTrusted(chain, type);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
    throw new CertificateException("a pin is for servers");
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket)
      throws CertificateException {
    checkClientTrusted(chain, type);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine)
      throws CertificateException {
    checkClientTrusted(chain, type);
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return new X509Certificate[0];
  }
}
