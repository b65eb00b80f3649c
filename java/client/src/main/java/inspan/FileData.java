package inspan;

import java.nio.file.Path;

record FileData(Path path) implements Data {}
