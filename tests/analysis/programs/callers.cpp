// Two callers each of a lookup and of a sort in the standard library. Only one of each does much.
#include <algorithm>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

using Keys = std::vector<std::string>;
using Map = std::unordered_map<std::string, int>;

[[gnu::noinline]] long look_up_all(Map& map, const Keys& keys) {
    long sum = 0;
    for (const std::string& key : keys) sum += map.find(key)->second;  // line: lookup
    return sum;
}

[[gnu::noinline]] long look_up_one(Map& map, const std::string& key) {
    long sum = 0;
    for (int i = 0; i < 20000; ++i) sum += map.find(key)->second;
    return sum;
}

[[gnu::noinline]] void sort_all(Keys& keys) {
    std::sort(keys.begin(), keys.end());  // line: sort
}

[[gnu::noinline]] void sort_few(Keys& keys) { std::sort(keys.begin(), keys.begin() + 50); }

int main() {
    Keys keys(20000);
    for (int i = 0; std::string & key : keys) key = "a key that is too long to be inline " + std::to_string(i++);
    Map map;
    for (const std::string& key : keys) map[key] = 1;
    std::shuffle(keys.begin(), keys.end(), std::minstd_rand{});  // NOLINT(cert-msc*): the same every time
    const long sum = look_up_all(map, keys) + look_up_one(map, keys[0]);
    sort_few(keys);
    sort_all(keys);
    return sum == 0 ? 1 : 0;
}
