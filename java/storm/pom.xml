<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>inspan</groupId>
    <artifactId>inspan-parent</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>inspan-storm</artifactId>
  <description>Topologies for Apache Storm that find objects and plates in videos</description>

  <dependencies>
    <!-- The topology needs only storm-client. The rest, copied to lib/, runs the local cluster. -->
    <dependency>
      <groupId>org.apache.storm</groupId>
      <artifactId>storm-server</artifactId>
      <version>2.8.3</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <directory>${inspan.build}/java/storm</directory>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <includeScope>compile</includeScope>
              <outputDirectory>${project.build.directory}/lib</outputDirectory>
              <stripVersion>true</stripVersion>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
