// The panel's page of search results.
/* exported searchPage */

/** @type {(hit: Hit) => Content} */
function hitRow({ kind, index }) {
  if (kind === "symbol") return symbolRow(index);
  if (kind === "file") return fileRow(index);
  const [first] = filesInScope(index);
  const { path, package: onMap } = files[first];
  // The map has no box for a package of tests alone.
  if (onMap === null || filesInScope(index).every((file) => files[file].test)) {
    return [link("file", path, folderOf(path) || "."), element("small", `package ${data.scopes[index].name}`)];
  }
  return packageRow(onMap, "package");
}

/** @type {(text: string) => Page} */
function searchPage(text) {
  const { hits, partial, dependencies } = search(text);
  const none = dependencies.length > 0 ? "" : "Nothing in the repository has every word.";
  const [withSome, outside] = [section("With some of the words", partial, symbolRow), section("In dependencies", dependencies, symbolRow)];
  // A name that only a dependency has, such as `http.Get`, is more likely wanted than a part of it.
  return { nodes: [section("Results", hits, hitRow, none), ...(hits.length === 0 ? [outside, withSome] : [withSome, outside])] };
}
