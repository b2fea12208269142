<clickhouse>
  <remote_servers>
    <tests>
      <secret>tests</secret>
      <shard>
        <internal_replication>true</internal_replication>
        <replica><host>one-a</host><port>9000</port></replica>
        <replica><host>one-b</host><port>9000</port></replica>
      </shard>
      <shard>
        <internal_replication>true</internal_replication>
        <replica><host>two-a</host><port>9000</port></replica>
        <replica><host>two-b</host><port>9000</port></replica>
      </shard>
    </tests>
  </remote_servers>
  <zookeeper>
    <node><host>keeper</host><port>9181</port></node>
  </zookeeper>
  <macros>
    <shard from_env="SHARD"/>
    <replica from_env="REPLICA"/>
  </macros>
  <interserver_http_host from_env="REPLICA"/>
  <!-- Erasing waits for replaced parts to be removed. -->
  <merge_tree>
    <cleanup_delay_period>1</cleanup_delay_period>
    <max_cleanup_delay_period>2</max_cleanup_delay_period>
    <cleanup_delay_period_random_add>0</cleanup_delay_period_random_add>
  </merge_tree>
</clickhouse>
