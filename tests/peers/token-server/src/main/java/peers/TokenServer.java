package peers;

import com.alibaba.csp.sentinel.cluster.flow.rule.ClusterFlowRuleManager;
import com.alibaba.csp.sentinel.cluster.flow.rule.ClusterParamFlowRuleManager;
import com.alibaba.csp.sentinel.cluster.server.codec.netty.NettyRequestDecoder;
import com.alibaba.csp.sentinel.cluster.server.codec.netty.NettyResponseEncoder;
import com.alibaba.csp.sentinel.cluster.server.config.ClusterServerConfigManager;
import com.alibaba.csp.sentinel.cluster.server.connection.ConnectionPool;
import com.alibaba.csp.sentinel.cluster.server.handler.TokenServerHandler;
import com.alibaba.csp.sentinel.init.InitExecutor;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRule;
import com.alibaba.csp.sentinel.slots.block.flow.param.ParamFlowRule;
import com.alibaba.fastjson.JSON;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LengthFieldPrepender;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Set;

/**
 * Sentinel's token server on loopback. Its own launcher listens on every interface, so this one
 * hands Sentinel's codecs and handler a socket. Arguments: a port and a namespace. It reads a line
 * of flow rules and a line of parameter rules, and ends with its input.
 */
public final class TokenServer extends ChannelInitializer<Channel> {
  private final ConnectionPool connections = new ConnectionPool();

  @Override
  protected void initChannel(Channel channel) {
    channel
        .pipeline()
        .addLast(
            new LengthFieldBasedFrameDecoder(1024, 0, 2, 0, 2),
            new NettyRequestDecoder(),
            new LengthFieldPrepender(2),
            new NettyResponseEncoder(),
            new TokenServerHandler(connections));
  }

  public static void main(String[] arguments) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    String namespace = arguments[1];
    InitExecutor.doInit();
    ClusterServerConfigManager.loadServerNamespaceSet(Set.of(namespace));
    ClusterFlowRuleManager.loadRules(namespace, JSON.parseArray(input.readLine(), FlowRule.class));
    ClusterParamFlowRuleManager.loadRules(
        namespace, JSON.parseArray(input.readLine(), ParamFlowRule.class));
    new ServerBootstrap()
        .group(new NioEventLoopGroup(1))
        .channel(NioServerSocketChannel.class)
        .childHandler(new TokenServer())
        .bind("127.0.0.1", Integer.parseInt(arguments[0]))
        .sync();
    System.out.println("started");
    input.readLine();
    System.exit(0);
  }
}
