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

void *resolve(const string &name, optional_ptr<FileOpener> opener) {
    auto context = FileOpener::TryGetClientContext(opener);
    if (!context) {
        throw IOException("%s was used outside its connection", name);
    }
    if (StringUtil::StartsWith(name, BRIDGE_LOANED_NAME)) {
        auto objects = objects_of(*context);
        lock_guard<mutex> guard(objects->lock);
        return objects->loans.at(std::this_thread::get_id());
    }
    return tarn::find_object(*context, std::stoull(name.substr(strlen(BRIDGE_SCHEME))));
}

struct Handle : FileHandle {
    Handle(FileSystem &system, const string &name, const FileOpenFlags &open_flags,
           const BridgeFile *opened)
        : FileHandle(system, name, open_flags), file(opened) {
    }
    void Close() override {
    }
    const BridgeFile *file;
    uint64_t written = 0;
};

const BridgeFile *file_of(FileHandle &handle) {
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
        return make_uniq<Handle>(*this, name, flags,
                                 static_cast<const BridgeFile *>(resolve(name, opener)));
    }
    void Read(FileHandle &handle, void *bytes, int64_t size, idx_t offset) override {
        Error error;
        check(bridge_read(file_of(handle), offset, bytes, size_t(size), &error), error);
    }
    int64_t Write(FileHandle &handle, void *bytes, int64_t size) override {
        Error error;
        check(bridge_write(file_of(handle), bytes, size_t(size), &error), error);
        handle.Cast<Handle>().written += uint64_t(size);
        return size;
    }
    int64_t GetFileSize(FileHandle &handle) override {
        return int64_t(bridge_size(file_of(handle)) + handle.Cast<Handle>().written);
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
    /* Whoever made the file makes it durable. */
    void FileSync(FileHandle &) override {
    }
    bool CanSeek() override {
        return true;
    }
    bool OnDiskFile(FileHandle &) override {
        return true;
    }
    /* DuckDB leaves alone what it believes to have been there before. */
    bool FileExists(const string &, optional_ptr<FileOpener>) override {
        return true;
    }
    bool DirectoryExists(const string &, optional_ptr<FileOpener>) override {
        return false;
    }
    /* A name is never a pattern. */
    vector<OpenFileInfo> Glob(const string &, FileOpener *) override {
        return {};
    }
    string CanonicalizePath(const string &name, optional_ptr<FileOpener>) override {
        return name;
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
