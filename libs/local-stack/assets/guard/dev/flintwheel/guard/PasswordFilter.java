package dev.flintwheel.guard;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Base64;
import javax.servlet.Filter;
import javax.servlet.FilterChain;
import javax.servlet.FilterConfig;
import javax.servlet.ServletException;
import javax.servlet.ServletRequest;
import javax.servlet.ServletResponse;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;

/**
 * Basic authentication for Livy, with one login. It names no user to Livy, which would otherwise run
 * every job under that name.
 */
public final class PasswordFilter implements Filter {
  private byte[] expected;

  @Override
  public void init(FilterConfig config) throws ServletException {
    try {
      String password = Files.readString(Path.of(config.getInitParameter("passwordFile"))).trim();
      byte[] login = bytesOf(config.getInitParameter("user") + ":" + password);
      expected = bytesOf("Basic " + Base64.getEncoder().encodeToString(login));
    } catch (IOException error) {
      throw new ServletException(error);
    }
  }

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    String given = ((HttpServletRequest) request).getHeader("Authorization");
    if (given != null && MessageDigest.isEqual(bytesOf(given), expected)) {
      chain.doFilter(request, response);
      return;
    }
    HttpServletResponse reply = (HttpServletResponse) response;
    reply.setHeader("WWW-Authenticate", "Basic realm=\"Livy\"");
    reply.sendError(HttpServletResponse.SC_UNAUTHORIZED, "Use the login in the LIVY_URL of the stack's env file.");
  }

  @Override
  public void destroy() {}

  private static byte[] bytesOf(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }
}
