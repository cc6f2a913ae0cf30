// What src/export/report writes. Symbols, files and packages are named by their numbers.

interface Package {
  folder: string;
  synopsis: string;
  lines: number;
  main: boolean;
  imports: number[];
}

interface Tile {
  name: string;
  folder: string;
  package: number | null;
  rows: Tile[][];
}

/** A Go package that declares symbols. It may be a dependency, or an external test package. */
interface Scope {
  id: string;
  name: string;
  qualifier: string;
  docWords: string[];
}

type SymbolRow = [scope: number, name: string, kind: string, file: number | null, line: number, complexity: number, signature: string, synopsis: string];
type FileRow = [path: string, package: number | null, test: boolean, generated: boolean, secondary: boolean, scope: number];
type Call = [caller: number, callee: number, line: number, exact: boolean];

interface Change {
  name: string;
  changed: number[];
  removed: { name: string; file: string; test: boolean }[];
  reached: [symbol: number, depth: number, exact: boolean][];
  unchecked: { file: string; message: string }[];
}

/** The strings of `terms`, `docWords` and `factors` are packed numbers, which search_index.rs describes. */
interface SearchData {
  terms: Record<string, [declarations: string, files: string]>;
  docWords: Record<string, string>;
  factors: string;
  weightScale: number;
  factorScale: number;
  pairWeight: number;
  containerFactor: number;
  shortlist: number;
  stopWords: string;
  maxQuestionWords: number;
}

interface Data {
  title: string;
  totals: string;
  state: string;
  doubts: string[];
  packages: Package[];
  map: Tile;
  files: FileRow[];
  scopes: Scope[];
  symbols: SymbolRow[];
  calls: Call[];
  implements: [own: number, wanted: number][];
  hotspots: [symbol: number, callers: number][];
  violations: { from: number | null; to: number | null; message: string; place: string }[] | null;
  change: Change | null;
  search: SearchData;
}

// The page's own types.

/** One term of a search: a word, or two neighbouring words joined. */
interface Term {
  spelling: string;
  stem: string;
  isPair: boolean;
}

/** A search result. `index` is into the symbols, the files or the scopes. */
interface Hit {
  kind: "symbol" | "file" | "scope";
  index: number;
  tier: number;
  score: number;
}

interface Point {
  x: number;
  y: number;
}

interface Rect extends Point {
  w: number;
  h: number;
}

/** A tile with its place on the map. A box inside a folded folder has no valid place. */
interface Box extends Rect {
  /** The path of a package, or that of a folder with a `/` at its end. */
  key: string;
  label: string;
  parent: Box | null;
  depth: number;
  rows: Box[][];
  children: Box[];
  packages: number[];
  open: boolean;
  hue: number;
}

/** An import or a call between two packages. Its kind is a class of the style sheet. */
type Edge = [from: number, to: number, kind: "" | "in" | "out" | "broken"];

/** The boxes that a page of the panel picks out, and the edges to draw for them. */
interface Focus {
  /** What the edges are, for the legend. */
  caption: string;
  boxes: Box[];
  edges: Edge[];
}

/** Some edges, drawn as one. */
interface Arrow {
  from: Box;
  to: Box;
  kind: Edge[2];
  count: number;
}

/** A zoom, and the point in the middle of the map, as fractions of a box's width and height. */
interface Viewpoint extends Point {
  zoom: number;
  key: string;
}

/** The folders that are unfolded: those down to a depth, except `folded`, and also `unfolded`. */
interface Folds {
  depth: number;
  folded: string[];
  unfolded: string[];
}

/** The state of the map that an address keeps. With no viewpoint, the map is fitted to the window. */
interface MapState {
  folds: Folds;
  viewpoint: Viewpoint | null;
}

/** Names a page of the panel, such as `symbol` with an id, or `hotspots` with no value. */
interface PageName {
  kind: string;
  value: string;
}

type Content = (Node | string)[];

interface Page {
  nodes: Content;
  focus?: Focus;
}
