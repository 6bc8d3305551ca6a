package dev.flintwheel.guard;

import java.io.IOException;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import javax.servlet.Filter;
import javax.servlet.FilterChain;
import javax.servlet.FilterConfig;
import javax.servlet.ServletException;
import javax.servlet.ServletRequest;
import javax.servlet.ServletResponse;
import javax.servlet.http.HttpServletResponse;

/** For Livy and Spark's UI: answers only the user who started the server. */
public final class OwnerFilter implements Filter {
  private static final String CONNECTION = "org.eclipse.jetty.server.HttpConnection";

  /** Asking Linux takes milliseconds, so each connection is asked about once. */
  private final Set<Object> admitted =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    Object connection = request.getAttribute(CONNECTION);
    if (admitted.contains(connection)
        || Peers.isAdmitted(
            request.getRemoteAddr(), request.getRemotePort(), Set.of(request.getLocalPort()))) {
      if (connection != null) admitted.add(connection);
      chain.doFilter(request, response);
    } else {
      ((HttpServletResponse) response)
          .sendError(HttpServletResponse.SC_UNAUTHORIZED, "Only the user who started it may use it.");
    }
  }

  @Override
  public void init(FilterConfig config) {}

  @Override
  public void destroy() {}
}
