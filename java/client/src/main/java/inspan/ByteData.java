package inspan;

record ByteData(String name, byte[] contents) implements Data {}
