// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import com.google.gson.JsonObject;
import java.nio.file.Path;
import java.util.List;

/** Find the chains in an index that are most like a protein. */
public final class SearchCall extends Call<SearchCall, SearchCall.Outputs> {
  SearchCall(Transport transport) {
    super(transport, "search", Outputs::new);
  }

  /** The most hits of a query. */
  public SearchCall top(long value) {
    return set("top", value);
  }

  /** Of a query's file, or * for all; its first protein chain unless given. */
  public SearchCall chain(String value) {
    return set("chain", value);
  }

  /** Leave out hits with a lower tm_query. */
  public SearchCall minTm(double value) {
    return set("min_tm", value);
  }

  /** How many of the index's best entries are aligned. */
  public SearchCall shortlist(long value) {
    return set("shortlist", value);
  }

  /** Align the hits again as align would. */
  public SearchCall thorough(boolean value) {
    return set("thorough", value);
  }

  /** The parts of the query that the best hits cover. */
  public SearchCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public SearchCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** Leave out hits with a higher E-value. */
  public SearchCall maxEvalue(double value) {
    return set("max_evalue", value);
  }

  /** Leave out a predicted query's residues with a lower pLDDT, such as 70. */
  public SearchCall minPlddt(double value) {
    return set("min_plddt", value);
  }

  /** In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the other. */
  public SearchCall pictureSize(int... value) {
    return set("picture_size", value);
  }

  /** The hits in BLAST's twelve columns; - prints only these. */
  public SearchCall blast(boolean value) {
    return set("blast", value);
  }

  /** The same, written to a file. */
  public SearchCall blast(Path path) {
    return writeTo("blast", path, false);
  }

  /** What search gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** Query by query, and for each by the mean of both TM-scores, best first. */
    public List<SearchHit> hits() {
      return records("hits", SearchHit::new);
    }

    /** The chains in the index. */
    public long entries() {
      return integer("entries");
    }

    /** Those that were aligned, over all queries. */
    public long shortlisted() {
      return integer("shortlisted");
    }

    /** The chain of the first query. */
    public String queryChain() {
      return text("query_chain");
    }

    /** Its residues that have a C-alpha. */
    public long queryLength() {
      return integer("query_length");
    }

    /** The parts of the query that the best hits cover. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }

    /** How many chains were searched with. */
    public long queries() {
      return integer("queries");
    }

    /** The hits in BLAST's twelve columns; - prints only these. It may be absent. */
    public String blast() {
      return text("blast");
    }
  }

  /** One of the hits. */
  public static final class SearchHit extends Fields {
    private SearchHit(JsonObject given) {
      super(given);
    }

    /** The file's name without extensions. */
    public String name() {
      return text("name");
    }

    /** Its chain. */
    public String chain() {
      return text("chain");
    }

    /** The TM-score by the query's length. */
    public double tmQuery() {
      return real("tm_query");
    }

    /** The TM-score by the hit's length. */
    public double tmTarget() {
      return real("tm_target");
    }

    /** The least RMSD of the aligned pairs. */
    public double rmsd() {
      return real("rmsd");
    }

    /** How many pairs there are. */
    public long aligned() {
      return integer("aligned");
    }

    /** Their share of the query. */
    public double queryCoverage() {
      return real("query_coverage");
    }

    /** Their share of the hit. */
    public double targetCoverage() {
      return real("target_coverage");
    }

    /** The share of them with the same amino acid. */
    public double identity() {
      return real("identity");
    }

    /** The hit's residues. */
    public long length() {
      return integer("length");
    }

    /** What put it on the shortlist. */
    public double indexScore() {
      return real("index_score");
    }

    /** Its path when it was indexed. */
    public String file() {
      return text("file");
    }

    /** The query's sequence from its first aligned residue to its last, with hyphens for gaps. */
    public String queryRow() {
      return text("query_row");
    }

    /** The hit's, in step with it. */
    public String targetRow() {
      return text("target_row");
    }

    /** R of R p + t, which lays the query on the hit. */
    public NdArray rotation() {
      return array("rotation");
    }

    /** The t of that. */
    public NdArray translation() {
      return array("translation");
    }

    /** The residue at which query_row begins, from 1 along the chain. */
    public long queryStart() {
      return integer("query_start");
    }

    /** The same for target_row. */
    public long targetStart() {
      return integer("target_start");
    }

    /** The query's name, as the hit's is made. */
    public String query() {
      return text("query");
    }

    /** Its chain. */
    public String queryChain() {
      return text("query_chain");
    }

    /** How many entries of other folds are expected to score so well. */
    public double evalue() {
      return real("evalue");
    }

    /** The residue at which query_row ends. */
    public long queryEnd() {
      return integer("query_end");
    }

    /** The same for target_row. */
    public long targetEnd() {
      return integer("target_end");
    }
  }
}
