// Cuts a script of either language into the pieces that the editor colours.

/** @typedef {{text: string, kind: string}} Token */

/** A test holds these to the grammars. */
export const KEYWORDS = new Set(
  `ALL ALLSHORTESTPATHS AND APPLY AS ASC ASCENDING ASK BACKUP BEGIN BOTH BY CALL CASE CHECK COLLECT COMMIT
  COMMUNITIES COMPACT COMPARE COMPONENTS CONSTRAINT CONTAINS COUNT CREATE DELETE DESC DESCENDING DETACH
  DISTILL DISTINCT DOCUMENTS DROP EDGE EDGES ELSE END ENDS EVAL EXCEPT EXISTS EXPLAIN EXPLORE EXPORT EXTRACT
  FALSE FOR FOREACH FORGET FROM HOLDOUT HOPS IF IMPORT IN INDEX INDEXES INTERSECT IS LEARN LIMIT LOAD LOG
  MATCH MATCHING MAXIMIZE MERGE NEAREST NEIGHBORS NODE NODES NOT NULL OF OFFSET ON OPTIONAL OR ORDER OUT
  OUTLINE OVER PAGERANK PATH PHRASE PUT RANK REDUCE REMOVE REPORT RESET RETURN ROLLBACK SCHEMA SEARCH
  SECTION SET SETTINGS SHORTESTPATH SHOW SKIP SOURCE SOURCES SPLIT STARTS STATS STRONG STUDIES STUDY TEXT
  THEN TO TOPICS TRANSACTION TRIALS TRUE TUNE TYPE UNION UNWIND UPDATE USE VIA WEIGHT WHEN WHERE WITH XOR
  YIELD`.split(/\s+/),
);

/** Keywords that are more often the names of fields or functions, unless they are in capitals. */
const FIELDS =
  /^(collect|count|documents|edges?|index|nodes?|pagerank|path|section|source|text|type|weight)$/;

/** The first that matches counts. A string or a comment that is still open runs to the end. */
const PATTERNS = Object.entries({
  comment: /\/\/.*|\/\*[^]*?(?:\*\/|$)/y,
  string: /"(?:[^"\\]|\\[^])*"?|'(?:[^'\\]|\\[^])*'?/y,
  quoted: /`[^`]*`?/y,
  parameter: /\$[\p{L}\p{N}_]+/uy,
  number: /\d+(?:\.\d+)?(?:e[-+]?\d+)?/iy,
  word: /[\p{L}_][\p{L}\p{N}\p{M}_]*/uy,
  space: /\s+/y,
  mark: /[^]/uy,
});

/**
 * @param {string} script
 * @returns {Token[]}
 */
export function tokenize(script) {
  const tokens = [];
  /** The last token that is no space or comment. */
  let previous = "";
  for (let at = 0; at < script.length;) {
    const token = tokenAt(script, at);
    at += token.text.length;
    if (token.kind === "word") {
      token.kind = kindOfWord(token.text, previous, script[at]);
    }
    if (token.kind !== "space" && token.kind !== "comment") {
      previous = token.text;
    }
    tokens.push(token);
  }
  return tokens;
}

/**
 * @param {string} script
 * @param {number} at
 * @returns {Token}
 */
function tokenAt(script, at) {
  // `--` starts a comment, unless it is an edge between two nodes of a pattern.
  const isEdge = () =>
    /[)<]\s*$/.test(script.slice(Math.max(at - 20, 0), at)) && /^-->?\s*\(/.test(script.slice(at, at + 20));
  if (script.startsWith("--", at) && !isEdge()) {
    return { text: script.slice(at).split("\n", 1)[0], kind: "comment" };
  }
  for (const [kind, pattern] of PATTERNS) {
    pattern.lastIndex = at;
    const match = pattern.exec(script);
    if (match) {
      return { text: match[0], kind };
    }
  }
  throw new Error("the last pattern matches any character");
}

/**
 * @param {string} word
 * @param {string} previous
 * @param {string | undefined} next
 */
function kindOfWord(word, previous, next) {
  if (previous === "." || next === ":" || next === ".") {
    return "word";
  }
  if (KEYWORDS.has(word.toUpperCase()) && (!FIELDS.test(word) || ["", ";", "|"].includes(previous))) {
    return "keyword";
  }
  if (previous === ":" || /^(TYPE|VIA)$/.test(previous)) {
    return "type";
  }
  return next === "(" ? "function" : "word";
}
