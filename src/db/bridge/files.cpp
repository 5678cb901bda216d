/* DuckDB's file system for tarn:// names, and each connection's numbered objects. */
#include <duckdb/common/file_opener.hpp>
#include <duckdb/common/file_system.hpp>
#include <duckdb/main/client_context_state.hpp>

#include <thread>

#include "db/bridge/shared.hpp"

namespace duckdb {
namespace {

using tarn::check;

struct Objects : ClientContextState {
    mutex lock;
    uint64_t last_id = 0;
    unordered_map<uint64_t, void *> by_id;
    unordered_map<std::thread::id, void *> loans;
};

shared_ptr<Objects> objects_of(ClientContext &context) {
    return context.registered_state->GetOrCreate<Objects>("tarn");
}

/* The result points into `name`. */
BridgePath resolve(const string &name, optional_ptr<FileOpener> opener) {
    char *rest = nullptr;
    uint64_t id = strtoull(name.c_str() + strlen(BRIDGE_SCHEME), &rest, 10);
    auto context = FileOpener::TryGetClientContext(opener);
    if (!context) {
        throw IOException("%s was used outside its connection", name);
    }
    if (StringUtil::StartsWith(name, BRIDGE_LOANED_NAME)) {
        auto objects = objects_of(*context);
        lock_guard<mutex> guard(objects->lock);
        return {objects->loans.at(std::this_thread::get_id()), ""};
    }
    return {tarn::find_object(*context, id), rest};
}

struct Handle : FileHandle {
    Handle(FileSystem &system, const string &name, const FileOpenFlags &open_flags,
           BridgeFile *opened)
        : FileHandle(system, name, open_flags), file(opened) {
    }
    ~Handle() override {
        bridge_close(file);
    }
    void Close() override {
        Error error;
        check(bridge_finish(file, &error), error);
    }
    BridgeFile *file;
};

BridgeFile *file_of(FileHandle &handle) {
    return handle.Cast<Handle>().file;
}

class LakeFileSystem : public FileSystem {
  public:
    string GetName() const override {
        return "Tarn";
    }
    bool CanHandleFile(const string &name) override {
        return StringUtil::StartsWith(name, BRIDGE_SCHEME);
    }
    unique_ptr<FileHandle> OpenFile(const string &name, FileOpenFlags flags,
                                    optional_ptr<FileOpener> opener) override {
        Error error;
        BridgeFile *file = bridge_open(resolve(name, opener), flags.OpenForWriting(), &error);
        check(file != nullptr, error);
        return make_uniq<Handle>(*this, name, flags, file);
    }
    void Read(FileHandle &handle, void *bytes, int64_t size, idx_t offset) override {
        Error error;
        check(bridge_read(file_of(handle), offset, bytes, size_t(size), &error), error);
    }
    int64_t Write(FileHandle &handle, void *bytes, int64_t size) override {
        Error error;
        check(bridge_write(file_of(handle), bytes, size_t(size), &error), error);
        return size;
    }
    int64_t GetFileSize(FileHandle &handle) override {
        return int64_t(bridge_size(file_of(handle)));
    }
    /* Only DuckDB's caches would use the time, and storage/ does their work. */
    timestamp_t GetLastModifiedTime(FileHandle &) override {
        return timestamp_t(0);
    }
    FileMetadata Stats(FileHandle &handle) override {
        FileMetadata metadata;
        metadata.file_size = GetFileSize(handle);
        metadata.last_modification_time = GetLastModifiedTime(handle);
        metadata.file_type = FileType::FILE_TYPE_REGULAR;
        return metadata;
    }
    /* Closing a file makes it durable. */
    void FileSync(FileHandle &) override {
    }
    bool CanSeek() override {
        return true;
    }
    bool OnDiskFile(FileHandle &) override {
        return true;
    }
    bool FileExists(const string &name, optional_ptr<FileOpener> opener) override {
        return exists(resolve(name, opener), false);
    }
    bool DirectoryExists(const string &name, optional_ptr<FileOpener> opener) override {
        return exists(resolve(name, opener), true);
    }
    /* A name is never a pattern. */
    vector<OpenFileInfo> Glob(const string &, FileOpener *) override {
        return {};
    }
    bool ListFiles(const string &name, const std::function<void(const string &, bool)> &visit,
                   FileOpener *opener) override {
        using Entries = vector<pair<string, bool>>;
        Entries entries;
        auto add = [](void *list, const char *entry, bool is_folder) {
            static_cast<Entries *>(list)->emplace_back(entry, is_folder);
        };
        Error error;
        check(bridge_list(resolve(name, opener), add, &entries, &error), error);
        for (const auto &entry : entries) {
            visit(entry.first, entry.second);
        }
        return true;
    }
    void CreateDirectory(const string &name, optional_ptr<FileOpener> opener) override {
        Error error;
        check(bridge_make_folder(resolve(name, opener), &error), error);
    }
    void CreateDirectoriesRecursive(const string &name, optional_ptr<FileOpener> opener) override {
        CreateDirectory(name, opener);
    }
    void RemoveFile(const string &name, optional_ptr<FileOpener> opener) override {
        Error error;
        check(bridge_delete(resolve(name, opener), &error), error);
    }
    void RemoveDirectory(const string &name, optional_ptr<FileOpener> opener) override {
        RemoveFile(name, opener);
    }
    string CanonicalizePath(const string &name, optional_ptr<FileOpener>) override {
        return name;
    }

  private:
    static bool exists(BridgePath path, bool as_folder) {
        Error error;
        bool found = false;
        check(bridge_exists(path, as_folder, &found, &error), error);
        return found;
    }
};

} // namespace
} // namespace duckdb

void *tarn::find_object(duckdb::ClientContext &context, uint64_t id) {
    auto objects = duckdb::objects_of(context);
    std::lock_guard<std::mutex> guard(objects->lock);
    auto found = objects->by_id.find(id);
    if (found == objects->by_id.end()) {
        throw duckdb::IOException("A lake file or scan was used after its statement had ended");
    }
    return found->second;
}

tarn::Loan::Loan(duckdb::ClientContext &client, void *file) : context(client) {
    auto objects = duckdb::objects_of(context);
    std::lock_guard<std::mutex> guard(objects->lock);
    objects->loans[std::this_thread::get_id()] = file;
}

tarn::Loan::~Loan() {
    auto objects = duckdb::objects_of(context);
    std::lock_guard<std::mutex> guard(objects->lock);
    objects->loans.erase(std::this_thread::get_id());
}

uint64_t bridge_add_object(duckdb_connection connection, void *object) {
    auto objects = duckdb::objects_of(tarn::context_of(connection));
    std::lock_guard<std::mutex> guard(objects->lock);
    objects->by_id[++objects->last_id] = object;
    return objects->last_id;
}

void bridge_remove_object(duckdb_connection connection, uint64_t id) {
    auto objects = duckdb::objects_of(tarn::context_of(connection));
    std::lock_guard<std::mutex> guard(objects->lock);
    objects->by_id.erase(id);
}

bool bridge_install_files(duckdb_database database, Error *error) {
    return tarn::guarded(error, [&] {
        tarn::instance_of(database).GetFileSystem().RegisterSubSystem(
            duckdb::make_uniq<duckdb::LakeFileSystem>());
    });
}
