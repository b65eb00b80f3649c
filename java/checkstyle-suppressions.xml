<?xml version="1.0"?>
<!DOCTYPE suppressions PUBLIC "-//Checkstyle//DTD SuppressionFilter Configuration 1.2//EN"
  "https://checkstyle.org/dtds/suppressions_1_2.dtd">
<suppressions>
  <!-- A name that explains itself needs no comment. -->
  <suppress checks="MissingJavadocMethod" files="."/>
  <!-- A description may begin with a variable, whose case must stay. -->
  <suppress checks="SummaryJavadoc" files="[a-z]Call\.java"/>
</suppressions>
