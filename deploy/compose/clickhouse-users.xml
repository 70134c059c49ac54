<clickhouse>
  <profiles>
    <tacho_reader>
      <readonly>2</readonly>
      <max_execution_time>60</max_execution_time>
      <max_memory_usage>2147483648</max_memory_usage>
      <constraints>
        <max_execution_time><min>1</min><max>60</max></max_execution_time>
        <max_memory_usage><min>1</min><max>2147483648</max></max_memory_usage>
      </constraints>
    </tacho_reader>
  </profiles>
  <users>
    <tacho>
      <password from_env="WRITER_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>default</profile>
      <grants>
        <query>GRANT SELECT, INSERT, ALTER, OPTIMIZE, CREATE DATABASE, CREATE TABLE, CREATE VIEW, DROP TABLE, DROP VIEW ON tacho.*</query>
        <query>GRANT CREATE TEMPORARY TABLE ON *.*</query>
        <query>GRANT SELECT ON system.parts</query>
      </grants>
    </tacho>
    <tacho_reader>
      <password from_env="READER_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>tacho_reader</profile>
      <grants><query>GRANT SELECT ON tacho.*</query></grants>
    </tacho_reader>
  </users>
</clickhouse>
