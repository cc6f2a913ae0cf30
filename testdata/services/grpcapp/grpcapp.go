// Package grpcapp is a service built on gRPC.
package grpcapp

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/protobuf/types/known/emptypb"

	"example.com/services/grpcapp/notespb"
)

type app struct{ server *grpc.Server }

// New returns the server, with every service registered.
func New() *grpc.Server {
	a := &app{server: grpc.NewServer()}
	notespb.RegisterNotesServer(a.server, &notes{}) // handler: notes.*
	registerAdmin(a.server)
	healthpb.RegisterHealthServer(a.server, health.NewServer()) // handler: Server.*
	cache{}.Get("/notes.v1.Notes/Cached", &notes{})
	return a.server
}

func registerAdmin(r grpc.ServiceRegistrar) {
	notespb.RegisterAdminServer(r, newAdmin()) // handler: admin.*
}

// notes leaves ArchiveNote to the embedded default.
type notes struct {
	notespb.UnimplementedNotesServer
}

func (*notes) GetNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (*notes) ListNotes(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (*notes) CreateNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (*notes) UpdateNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (*notes) DeleteNote(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (*notes) WatchNotes(*emptypb.Empty, grpc.ServerStreamingServer[emptypb.Empty]) error {
	return nil
}

func (*notes) ImportNotes(grpc.ClientStreamingServer[emptypb.Empty, emptypb.Empty]) error {
	return nil
}

func (*notes) SyncNotes(grpc.BidiStreamingServer[emptypb.Empty, emptypb.Empty]) error {
	return nil
}

type admin struct {
	notespb.UnimplementedAdminServer
}

func newAdmin() notespb.AdminServer { return admin{} }

func (admin) Flush(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (admin) Stats(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

// cache is no registrar, though it takes a method's path and a service.
type cache map[string]any

func (c cache) Get(key string, fill any) { c[key] = fill }
